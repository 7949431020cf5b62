// Concrete values for a path's unknowns under which every branch goes the way that the path took it. A race
// is an error only on a path that has a witness, so no error lies on a path that cannot run.
//
// The search is local: it changes one unknown at a time, to a value that it finds by working back from the
// outcome that it wants. It can fail on a path that can run, which then merely confirms nothing.
#pragma once

#include <utility>
#include <vector>

#include "analyzers/static/lds/terms.h"

namespace wavegate::lds {

class Witness {
 public:
  // Adds that a uniform value must be `wanted`. After false, the witness is no longer one.
  bool Require(const Terms& terms, Value value, uint32_t wanted);
  uint32_t ValueOf(const Terms& terms, Value value, int lane = 0) const;
  // The number of requirements.
  size_t size() const { return requirements_.size(); }
  // The terms that it has evaluated since this was last called.
  uint64_t TakeWork() { return std::exchange(work_, 0); }

 private:
  class Solver;
  struct Requirement {
    Value value;
    uint32_t wanted;
  };
  struct Setting {
    TermId unknown;
    uint32_t value;  // In every lane.
  };

  std::vector<Requirement> requirements_;
  // Any other unknown has the first value of its range.
  std::vector<Setting> settings_;
  uint64_t work_ = 0;
};

}  // namespace wavegate::lds
