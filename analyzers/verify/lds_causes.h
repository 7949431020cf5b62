// One missing barrier or wait makes thousands of pairs of instructions race. This tells which pairs share a
// cause.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "analyzers/verify/finding/finding.h"

namespace wavegate::verify {

class LdsCauses {
 public:
  explicit LdsCauses(const isa::Program& program);

  struct Cause {
    finding::Severity severity;
    std::string_view rule;
    // The barrier that a wait is missing ahead of, if there is one.
    std::optional<isa::InstructionIndex> barrier;
    int counter = -1;  // That of the missing wait.
    // Otherwise, the stretches of code between barriers that the two are in.
    std::pair<size_t, size_t> stretches;

    auto operator<=>(const Cause&) const = default;
  };
  // For a finding of the kind lds-race.
  Cause Of(const finding::Finding& race) const;

 private:
  std::vector<isa::InstructionIndex> barriers_;
};

}  // namespace wavegate::verify
