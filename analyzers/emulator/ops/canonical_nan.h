// Hosts differ in which NaN an operation returns, so every result has the same one.
#pragma once

#include <cmath>

#include "analyzers/emulator/core/simd.h"

namespace wavegate::emulator {

// Defined out of the optimiser's sight. It takes one NaN to be as good as another, and after a square root it
// drops a replacement that it knows to be a NaN.
extern const float kCanonicalNanF32;
extern const double kCanonicalNanF64;

WAVEGATE_INLINE inline float Canonical(float value) { return std::isnan(value) ? kCanonicalNanF32 : value; }
WAVEGATE_INLINE inline double Canonical(double value) { return std::isnan(value) ? kCanonicalNanF64 : value; }

}  // namespace wavegate::emulator
