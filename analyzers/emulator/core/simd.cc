#include "analyzers/emulator/core/simd.h"

namespace wavegate::emulator {

Simd BestSimd() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) return Simd::kAvx512;
  if (__builtin_cpu_supports("x86-64-v3")) return Simd::kAvx2;
#endif
  return Simd::kBaseline;
}

}  // namespace wavegate::emulator
