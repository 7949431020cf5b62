// Questions about a finding's path, at a cost that does not grow with the length of its runs.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "analyzers/isa/program.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::repair {

// Calls visit(entry) for the entries of `places`, a map by instruction, that the path passes after its
// producer: the last first, until it returns true. Returns whether it did.
template <typename Places, typename Visit>
bool AnyOnPath(const finding::Finding& finding, Places& places, const Visit& visit) {
  for (size_t i = finding.path.size(); i-- > 0;) {
    const finding::Finding::Run run = finding.path[i];
    const auto first = places.lower_bound(std::min(run.begin + (i == 0 ? 1 : 0), run.end));
    for (auto entry = places.lower_bound(run.end); entry != first;) {
      if (visit(*--entry)) return true;
    }
  }
  return false;
}

class PathIndex {
 public:
  // `program` must outlive it.
  explicit PathIndex(const isa::Program& program);

  // The weakest wait ahead of `place` that completes the finding's producer along its path. It waits for
  // nothing if the path does not pass there.
  isa::Wait WaitAt(const finding::Finding& finding, isa::InstructionIndex place) const;

 private:
  const isa::Program& program_;
  std::array<std::vector<isa::InstructionIndex>, isa::kQueues> operations_;
};

// Whether `wait` does all that `other` does.
inline bool Implies(const isa::Wait& wait, const isa::Wait& other) {
  return std::ranges::equal(wait.count, other.count, std::less_equal<>());
}

bool SharesCounter(const isa::Wait& a, const isa::Wait& b);

}  // namespace wavegate::repair
