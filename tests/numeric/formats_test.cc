#include <gtest/gtest.h>

#include <cmath>

#include "analyzers/isa/number_formats.h"

namespace wavegate::numeric {
namespace {

TEST(F16, AgreesWithTheCompilerOnEveryValueAndAroundEveryTie) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const auto expected = static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
    if (std::isnan(expected)) {
      ASSERT_TRUE(std::isnan(F16ToFloat(FloatToF16(F16ToFloat(bits)))));
      continue;
    }
    ASSERT_EQ(Bits(F16ToFloat(bits)), Bits(expected));
    if (std::isinf(expected)) continue;
    const float tie =
        (bits & 0x7fff) == 0x7bff ? std::copysign(65520.0F, expected) : (expected + F16ToFloat(bits + 1)) / 2;
    for (const uint32_t near : {Bits(tie) - 1, Bits(tie), Bits(tie) + 1}) {
      ASSERT_EQ(FloatToF16(FromBits(near)), std::bit_cast<uint16_t>(static_cast<_Float16>(FromBits(near))));
    }
  }
}

TEST(Minifloat, HasThePublishedRanges) {
  const auto range = [](const Minifloat& format) {
    return std::pair(format.ToFloat(1), format.ToFloat(format.largest()));
  };
  EXPECT_EQ(range(kFp8), std::pair(0x1p-9F, 448.0F));
  EXPECT_EQ(range(kBf8), std::pair(0x1p-16F, 57344.0F));
  EXPECT_EQ(range(kFp8Fnuz), std::pair(0x1p-10F, 240.0F));
  EXPECT_EQ(range(kBf8Fnuz), std::pair(0x1p-17F, 57344.0F));
  EXPECT_EQ(range(kFp6), std::pair(0.125F, 7.5F));
  EXPECT_EQ(range(kBf6), std::pair(0.0625F, 28.0F));
  EXPECT_EQ(range(kFp4), std::pair(0.5F, 6.0F));
}

TEST(Minifloat, RoundsToNearestWithTiesToEven) {
  for (const Minifloat& format : {kFp8, kBf8, kFp8Fnuz, kBf8Fnuz, kFp6, kBf6, kFp4}) {
    for (uint32_t code = 0; code < format.largest(); ++code) {
      const float tie = (format.ToFloat(code) + format.ToFloat(code + 1)) / 2;
      EXPECT_EQ(format.FromFloat(FromBits(Bits(tie) - 1), false), code);
      EXPECT_EQ(format.FromFloat(tie, false), code + code % 2);
      EXPECT_EQ(format.FromFloat(-FromBits(Bits(tie) + 1), false), format.sign() | (code + 1));
    }
  }
}

TEST(Minifloat, OverflowsAsItsFormatAllows) {
  EXPECT_TRUE(std::isnan(kFp8.ToFloat(kFp8.FromFloat(1e6, false))));
  EXPECT_TRUE(std::isinf(kBf8.ToFloat(kBf8.FromFloat(1e6, false))));
  EXPECT_EQ(kFp8Fnuz.FromFloat(1e6, false), 0x80);
  EXPECT_EQ(kFp8.ToFloat(kFp8.FromFloat(-1e6, true)), -448);
  EXPECT_EQ(kFp8Fnuz.FromFloat(-0.0F, false), 0);
}

}  // namespace
}  // namespace wavegate::numeric
