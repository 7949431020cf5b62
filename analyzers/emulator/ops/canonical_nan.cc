#include "analyzers/emulator/ops/canonical_nan.h"

#include <limits>

namespace wavegate::emulator {

const float kCanonicalNanF32 = std::numeric_limits<float>::quiet_NaN();
const double kCanonicalNanF64 = std::numeric_limits<double>::quiet_NaN();

}  // namespace wavegate::emulator
