// Compiles one lane loop for each of the host's vector instruction sets, and picks one at run time.
#pragma once

#include <cstdint>

#include "analyzers/isa/integers.h"

#ifdef __x86_64__
#define WAVEGATE_AVX2 [[gnu::target("arch=x86-64-v3")]]
#define WAVEGATE_AVX512 [[gnu::target("arch=x86-64-v4"), clang::min_vector_width(512)]]
#else
#define WAVEGATE_AVX2
#define WAVEGATE_AVX512
#endif

namespace wavegate::emulator {

// Every one gives the same bits.
enum class Simd : uint8_t { kBaseline, kAvx2, kAvx512 };

// The widest that this processor has.
Simd BestSimd();

template <typename Body, typename... Arguments>
struct SimdVariants {
  using Function = void (*)(Arguments...);

  static void Baseline(Arguments... arguments) { [[clang::always_inline]] Body{}(arguments...); }
  WAVEGATE_AVX2 static void Avx2(Arguments... arguments) { [[clang::always_inline]] Body{}(arguments...); }
  WAVEGATE_AVX512 static void Avx512(Arguments... arguments) {
    [[clang::always_inline]] Body{}(arguments...);
  }

  static Function For(Simd simd) {
    if (simd == Simd::kAvx512) return Avx512;
    return simd == Simd::kAvx2 ? Avx2 : Baseline;
  }
};

// A pointer to a lambda with no captures, built for `simd`.
template <typename... Arguments, typename Body>
auto ForSimd(Simd simd, Body /*body*/) {
  return SimdVariants<Body, Arguments...>::For(simd);
}

// Runs `body` here and now, built for `simd`.
template <typename Body>
void WithSimd(Simd simd, Body body) {
  ForSimd<Body&>(simd, [](Body& inner) { [[clang::always_inline]] inner(); })(body);
}

}  // namespace wavegate::emulator
