// A Range that loses a value hides the races at that address.
#include "analyzers/static/lds/range.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace wavegate::lds {
namespace {

constexpr int kTrials = 100'000;

class Ranges : public testing::Test {
 protected:
  struct Sample {
    Range range;
    uint32_t member;
  };

  // Mostly near where arithmetic wraps or changes sign.
  Sample Draw() {
    const std::array<uint32_t, 5> centres = {0, 32, 1U << 31, 1U << random_() % 32,
                                             static_cast<uint32_t>(random_())};
    const uint32_t first = centres[random_() % centres.size()] + random_() % 7 - 3;
    const uint32_t stride = (1 + random_() % 3) << random_() % 12;
    const uint32_t steps = random_() % 4 == 0 ? 0 : random_() % (UINT32_MAX / stride) >> random_() % 32;
    const Range range{first, steps * stride, steps == 0 ? 0 : stride};
    const std::array<uint32_t, 3> places = {0, steps,
                                            static_cast<uint32_t>(random_() % (uint64_t{steps} + 1))};
    return {range, first + stride * places[random_() % places.size()]};
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

bool Has(KnownBits bits, uint32_t value) { return (value & ~bits.may) == 0 && (bits.must & ~value) == 0; }

TEST_F(Ranges, BoundsAndBitsHoldForEveryMember) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto [range, member] = Draw();
    ASSERT_TRUE(range.Contains(member) && range.Widened().Contains(member)) << trial;
    ASSERT_TRUE(range.Least() <= member && member <= range.Most()) << trial;
    const auto as_signed = static_cast<int32_t>(member);
    ASSERT_TRUE(range.Least(true) <= as_signed && as_signed <= range.Most(true)) << trial;
    ASSERT_TRUE(Has(range.Bits(), member) && Range::WithBits(range.Bits()).Contains(member)) << trial;
  }
}

TEST_F(Ranges, HullsAndIntersectionsLoseNoMember) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const Sample a = Draw();
    const Sample b = Draw();
    const Range hull = a.range.Hull(b.range);
    ASSERT_TRUE(hull.Contains(a.member) && hull.Contains(b.member)) << trial;
    ASSERT_TRUE(!a.range.Contains(b.range) || a.range.Contains(b.member)) << trial;
    const std::optional<Range> common = a.range.Within(b.range + (a.member - b.member));
    ASSERT_TRUE(common && common->Contains(a.member)) << trial;
  }
}

TEST_F(Ranges, TheImageOfEachPrimitiveHoldsItsResult) {
  for (int trial = 0; trial < 5 * kTrials; ++trial) {
    const Sample a = Draw();
    const Sample b = Draw();
    const isa::TypedPrimitive step{
        static_cast<isa::Primitive>(random_() % (static_cast<int>(isa::Primitive::kBitSet) + 1)), 1,
        random_() % 2 == 0};
    using enum isa::Primitive;
    if (step.primitive == kSelect || step.primitive == kResize || step.primitive == kSignExtend) continue;
    const auto result = static_cast<uint32_t>(Evaluate(step, a.member, b.member));
    ASSERT_TRUE(Image(step, a.range, b.range).Contains(result)) << trial;
    ASSERT_TRUE(Has(ImageBits(step, a.range.Bits(), b.range.Bits()), result)) << trial;
  }
}

}  // namespace
}  // namespace wavegate::lds
