// Arithmetic that scalar and vector instructions share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "analyzers/emulator/core/simd.h"

namespace wavegate::emulator {

template <typename Value>
WAVEGATE_INLINE constexpr Value BitField(Value value, uint32_t offset, uint32_t width) {
  return isa::FieldOf<Value>(value, offset, width);
}

template <typename Integer>
WAVEGATE_INLINE constexpr Integer Saturate(int64_t value) {
  return static_cast<Integer>(
      std::clamp<int64_t>(value, std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max()));
}

// Truncates and saturates; a NaN gives 0.
template <typename Integer>
WAVEGATE_INLINE inline Integer ToInteger(double value) {
  using Limits = std::numeric_limits<Integer>;
  return static_cast<Integer>(
      std::clamp<double>(std::isnan(value) ? 0 : value, Limits::min(), Limits::max()));
}

// A NaN loses to a number, and -0 is less than +0.
template <typename Real>
WAVEGATE_INLINE inline Real MinNumber(Real a, Real b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

template <typename Real>
WAVEGATE_INLINE inline Real MaxNumber(Real a, Real b) {
  return -MinNumber(-a, -b);
}

template <typename Real>
WAVEGATE_INLINE inline Real Minimum(Real a, Real b) {
  return std::isunordered(a, b) ? a + b : MinNumber(a, b);
}

template <typename Real>
WAVEGATE_INLINE inline Real Maximum(Real a, Real b) {
  return -Minimum(-a, -b);
}

}  // namespace wavegate::emulator
