// The values that a scalar may have, as a few unsigned intervals. Every operation errs towards too many.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "analyzers/static/cfg/scalar_operation.h"

namespace wavegate::paths {

class ValueSet {
 public:
  // No value at all.
  ValueSet() = default;
  static ValueSet Of(uint64_t value) { return Between(value, value); }
  // Both ends included.
  static ValueSet Between(uint64_t low, uint64_t high);
  static ValueSet Everything(int dwords) { return Between(0, cfg::AllOnes(dwords)); }

  bool empty() const { return intervals_.empty(); }
  uint64_t min() const { return intervals_.front().low; }
  uint64_t max() const { return intervals_.back().high; }
  std::optional<uint64_t> Single() const;
  // Each value, if there are only a few; otherwise none.
  absl::InlinedVector<uint64_t, 4> Enumerate() const;

  ValueSet operator|(const ValueSet& other) const;
  ValueSet operator&(const ValueSet& other) const;
  ValueSet Complement(int dwords) const;
  // Adds `offset` to each value, wrapping around.
  ValueSet Shifted(uint64_t offset, int dwords) const;
  bool operator==(const ValueSet&) const = default;

 private:
  struct Interval {
    uint64_t low, high;
    auto operator<=>(const Interval&) const = default;
  };

  void Normalize();

  // Sorted, and neither overlapping nor adjacent.
  absl::InlinedVector<Interval, 2> intervals_;
};

// The values of `expression` for operands drawn from `a` and `b`, whatever SCC is.
ValueSet Image(const cfg::Expression& expression, const ValueSet& a, const ValueSet& b);

enum class Side : uint8_t { kA, kB };

// The values on one side that can give a value in `result`.
ValueSet Preimage(const cfg::Expression& expression, Side side, const ValueSet& a, const ValueSet& b,
                  const ValueSet& result);

}  // namespace wavegate::paths
