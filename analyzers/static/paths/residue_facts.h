// What is known of the low bits of scalar registers. It ties the exit that a loop unrolled by two has taken
// to the parity of its trip count, by which such a loop picks its epilogue.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzers/static/paths/scalar_facts.h"

namespace wavegate::paths {

class ResidueFacts {
 public:
  // Moves both these facts and `scalars` past one instruction.
  void Execute(const ScalarEffect& effect, ScalarFacts& scalars);
  // Takes in what a branch has added to `scalars`.
  void Learn(const ScalarFacts& scalars);
  void Forget(const cfg::ScalarSet& registers);
  // Keeps what also holds in `other`, and returns whether anything changed.
  bool Join(const ResidueFacts& other);

 private:
  // (value - low) & mask is at most `spread`. The mask is of low bits.
  struct Residue {
    isa::Register reg;
    uint32_t mask, low, spread;
    bool operator==(const Residue&) const = default;
  };

  // `test` compares a counter with its limit, and held before the counter last grew by `size`.
  struct Step {
    cfg::Expression test;
    uint32_t size;
    bool operator==(const Step&) const = default;
  };

  // (copy - original - low) & mask is 0.
  struct Difference {
    isa::Register copy, original;
    uint32_t mask, low;
    bool operator==(const Difference&) const = default;
  };

  // What an instruction makes of the differences that mention its destination.
  std::vector<Difference> DifferencesAfter(const cfg::Expression& expression,
                                           isa::Register destination) const;
  std::optional<Residue> Find(const cfg::Source& source) const;
  std::optional<Residue> Result(const cfg::Expression& expression) const;

  std::vector<Residue> residues_;
  std::vector<Step> steps_;
  std::vector<Difference> differences_;
};

}  // namespace wavegate::paths
