// The narrow floating-point formats. The 16-bit conversions are branch-free, so loops over them vectorise.
// Narrowing rounds to nearest, ties to even.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace wavegate::numeric {

constexpr uint32_t Bits(float value) { return std::bit_cast<uint32_t>(value); }
constexpr float FromBits(uint32_t bits) { return std::bit_cast<float>(bits); }

constexpr float Bf16ToFloat(uint16_t bits) { return FromBits(uint32_t{bits} << 16); }

constexpr uint16_t FloatToBf16(float value) {
  const uint32_t bits = Bits(value);
  const bool nan = (bits & 0x7fffffff) > 0x7f800000;
  return static_cast<uint16_t>(nan ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

constexpr float F16ToFloat(uint16_t bits) {
  const uint32_t magnitude = bits & 0x7fffU;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
  const uint32_t denormal = Bits(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  return FromBits((magnitude < 0x400 ? denormal : normal) | (bits & 0x8000U) << 16);
}

constexpr uint16_t FloatToF16(float value) {
  const uint32_t magnitude = Bits(value) & 0x7fffffff;
  // Adding 0.5 leaves the value, rounded to units of 2^-24, in the low bits.
  const uint32_t denormal = Bits(FromBits(magnitude) + 0.5F) - Bits(0.5F);
  const uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const uint32_t finite = magnitude < 113U << 23 ? denormal : std::min(normal, 0x7c00U);
  const uint32_t nan = 0x7e00 | (magnitude >> 13 & 0x3ff);
  return static_cast<uint16_t>((magnitude > 0x7f800000 ? nan : finite) | (Bits(value) >> 16 & 0x8000));
}

// A format of eight bits or fewer.
struct Minifloat {
  enum Specials : uint8_t {
    kNone,
    kIeee,       // Infinities and NaNs in the top exponent.
    kNanAtTop,   // One NaN per sign, all ones; no infinity.
    kNanAtSign,  // FNUZ: the only NaN takes the place of -0; no infinity.
  };
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;

  constexpr int bits() const { return 1 + exponent_bits + mantissa_bits; }
  constexpr uint32_t sign() const { return 1U << (exponent_bits + mantissa_bits); }
  // The encoding of the largest finite value.
  constexpr uint32_t largest() const {
    if (specials == kIeee) return sign() - 1 - (1U << mantissa_bits);
    return specials == kNanAtTop ? sign() - 2 : sign() - 1;
  }

  constexpr float ToFloat(uint32_t code) const {
    const uint32_t magnitude = code & (sign() - 1);
    const bool negative = (code & sign()) != 0;
    const int exponent = static_cast<int>(magnitude >> mantissa_bits);
    const uint32_t significand =
        (magnitude & ((1U << mantissa_bits) - 1)) | (exponent > 0 ? 1U << mantissa_bits : 0);
    float value = static_cast<float>(significand) *
                  FromBits((127 + std::max(exponent, 1) - bias - mantissa_bits) << 23);
    if (magnitude > largest() || (specials == kNanAtSign && negative && magnitude == 0)) {
      const bool infinite = specials == kIeee && magnitude == largest() + 1;
      value = infinite ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
    }
    return negative ? -value : value;
  }

  // A value out of range becomes the largest one if `saturate`, else infinity or NaN where there is one.
  constexpr uint8_t FromFloat(float value, bool saturate) const {
    const uint32_t magnitude = Bits(value) & 0x7fffffff;
    const uint32_t negative = Bits(value) >> 31 != 0 ? sign() : 0;
    const uint32_t nan = specials == kNanAtSign ? sign() : negative | (sign() - 1);
    if (magnitude > 0x7f800000) return static_cast<uint8_t>(nan);

    const int dropped = 23 - mantissa_bits;
    const uint32_t rebias = static_cast<uint32_t>(127 - bias) << 23;
    uint32_t code = (magnitude - rebias + (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
    if (magnitude < rebias + (1U << 23)) {
      const float anchor = FromBits(rebias + (static_cast<uint32_t>(dropped + 1) << 23));
      code = Bits(FromBits(magnitude) + anchor) - Bits(anchor);
    }
    if (code > largest()) {
      if (saturate || specials == kNone) return static_cast<uint8_t>(negative | largest());
      return static_cast<uint8_t>(specials == kIeee ? negative | (largest() + 1) : nan);
    }
    return static_cast<uint8_t>(specials == kNanAtSign && code == 0 ? 0 : negative | code);
  }
};

// gfx950 and gfx12 use the OCP encodings of fp8 and bf8; gfx942 uses FNUZ.
inline constexpr Minifloat kFp8{4, 3, 7, Minifloat::kNanAtTop};
inline constexpr Minifloat kBf8{5, 2, 15, Minifloat::kIeee};
inline constexpr Minifloat kFp8Fnuz{4, 3, 8, Minifloat::kNanAtSign};
inline constexpr Minifloat kBf8Fnuz{5, 2, 16, Minifloat::kNanAtSign};
inline constexpr Minifloat kFp6{2, 3, 1, Minifloat::kNone};
inline constexpr Minifloat kBf6{3, 2, 3, Minifloat::kNone};
inline constexpr Minifloat kFp4{2, 1, 1, Minifloat::kNone};

}  // namespace wavegate::numeric
