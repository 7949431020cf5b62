// The values that a 32-bit unknown may have. Every operation errs towards too many.
#pragma once

#include <cstdint>
#include <optional>

#include "analyzers/isa/formula.h"

namespace wavegate::lds {

// A value has no bit outside `may`, and every bit of `must`.
struct KnownBits {
  uint32_t may = UINT32_MAX;
  uint32_t must = 0;

  uint32_t unknown() const { return may & ~must; }
  KnownBits operator~() const { return {~must, ~may}; }
  // What follows from both.
  KnownBits With(KnownBits other) const { return {may & other.may, must | other.must}; }
};

// first, first + stride, ..., first + span, which may wrap round. The stride keeps interleaved addresses
// apart.
struct Range {
  uint32_t first = 0;
  uint32_t span = UINT32_MAX;
  uint32_t stride = 1;  // 0 for a single value.

  static Range Of(uint32_t value) { return {value, 0, 0}; }
  // Upwards from `low` to `high`, wrapping if it must.
  static Range Between(uint32_t low, uint32_t high) { return {low, high - low, low == high ? 0U : 1U}; }
  static Range WithBits(KnownBits bits);

  uint32_t last() const { return first + span; }
  uint64_t size() const { return span == 0 ? 1 : uint64_t{span} / stride + 1; }
  bool IsSingle() const { return span == 0; }
  bool IsBoolean() const { return first <= 1 && span <= 1 - first; }
  // The bounds in the unsigned or the signed order.
  int64_t Least(bool is_signed = false) const;
  int64_t Most(bool is_signed = false) const;
  KnownBits Bits() const;
  bool Contains(uint32_t value) const { return Contains(Of(value)); }
  bool Contains(Range other) const;

  Range operator+(Range other) const;
  Range operator+(uint32_t offset) const { return {first + offset, span, stride}; }
  Range operator*(uint32_t factor) const;
  // The values of both, and some between them.
  Range Hull(Range other) const;
  // The same low bits, with no bounds.
  Range Widened() const;
  // Those that lie between the ends of `other`. Empty if none does.
  std::optional<Range> Within(Range other) const;

  bool operator==(const Range&) const = default;
};

// The results of a 32-bit primitive other than kSelect.
Range Image(isa::TypedPrimitive step, Range a, Range b);
KnownBits ImageBits(isa::TypedPrimitive step, KnownBits a, KnownBits b);

}  // namespace wavegate::lds
