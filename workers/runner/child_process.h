// A child that inherits nothing but the descriptors it is given: no environment and no other open file.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace wavegate::runner {

class ChildProcess {
 public:
  // `descriptors[i]` becomes the child's descriptor i.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(const std::filesystem::path& program,
                                                             std::span<const int> descriptors,
                                                             std::string argument = "");
  explicit ChildProcess(pid_t id) : id_(id) {}
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { End(); }

  pid_t id() const { return id_; }
  // Of all its threads. Zero once it has gone.
  std::chrono::nanoseconds ProcessorTime() const;

  // Kills it, unless it is exiting already, and returns its wait status.
  int End();

 private:
  pid_t id_;
  bool ended_ = false;
  int wait_status_ = 0;
};

}  // namespace wavegate::runner
