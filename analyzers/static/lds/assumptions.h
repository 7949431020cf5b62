// What the branches along a path have told of its unknowns.
#pragma once

#include <vector>

#include "analyzers/static/lds/algebra.h"

namespace wavegate::lds {

struct Assumption {
  TermId term;
  Range range;
};

// Sorted by term, with none twice.
using Assumptions = std::vector<Assumption>;

// Adds that a uniform value lies in `range`, and what follows from that. False if it cannot.
bool Assume(Algebra& algebra, Value value, Range range, Assumptions& assumptions);

// Reads values under some assumptions, which must not change meanwhile.
class Reader {
 public:
  Reader(Algebra& algebra, const Assumptions& assumptions) : algebra_(algebra), assumptions_(assumptions) {}

  Range RangeOf(Value value) { return RangeOf(value, 0); }
  // With each term that the assumptions fix replaced by its constant.
  Value Simplify(Value value) { return Simplify(value, 0); }
  Pair Simplify(Pair pair) { return {Simplify(pair.low), Simplify(pair.high)}; }

  // A boolean to branch on that brings `value` nearer to being concrete. Empty if it has too many values.
  std::optional<Value> CaseSplitFor(Value value);

 private:
  bool IsUnaffected(TermId id, int depth) const;
  Range RangeOf(Value value, int depth);
  Range RangeOfTerm(TermId id, int depth);
  Value Simplify(Value value, int depth);
  bool FindFewValued(TermId id, int depth, TermId& found);

  Algebra& algebra_;
  const Assumptions& assumptions_;
  absl::flat_hash_map<TermId, Range> ranges_;
  absl::flat_hash_map<TermId, Value> simplified_;
};

}  // namespace wavegate::lds
