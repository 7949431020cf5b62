// The user's program, and every process that it starts. Orphans become children of this process, so none
// escapes.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace wavegate::runner {

class ProgramProcess {
 public:
  // It inherits everything, but has `variables` set and `signal_mask` for its own. Call it before any thread
  // starts.
  static absl::StatusOr<ProgramProcess> Start(std::span<const std::string> command,
                                              const std::map<std::string, std::string>& variables,
                                              const sigset_t& signal_mask);

  // Collects those that have ended, and returns the children that have not. `others` are not the program's.
  std::set<pid_t> Living(const std::set<pid_t>& others);
  // Returns those that it had to kill.
  std::set<pid_t> EndAll(const std::set<pid_t>& others);
  void Signal(int signal) const;

  // Empty while it runs.
  std::optional<int> wait_status() const { return wait_status_; }

 private:
  bool Collect(pid_t child, int options);

  pid_t id_ = 0;
  // A shell may have started some before it became wavegate.
  std::set<pid_t> earlier_children_;
  std::optional<int> wait_status_;
};

}  // namespace wavegate::runner
