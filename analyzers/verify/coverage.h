// What the replays of one kernel have reached so far.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzers/verify/replay.h"

namespace wavegate::verify {

class Coverage {
 public:
  explicit Coverage(const isa::Program& program);

  // Returns whether the row ran a wait or an LDS access that no earlier one did, or has anything new to
  // report.
  bool Add(const ReplayRow& replay);
  // Whether every wait and LDS access has run.
  bool IsComplete() const { return missed_.empty(); }

 private:
  std::vector<isa::InstructionIndex> missed_;
  std::set<finding::Key> found_;
  std::set<v1::Replay::Outcome> outcomes_;
  std::set<std::string> gaps_;
};

}  // namespace wavegate::verify
