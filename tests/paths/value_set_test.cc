// A ValueSet that loses a value rules out a path that can run, and with it any finding on that path.
#include "analyzers/static/paths/value_set.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace wavegate::paths {
namespace {

bool Contains(const ValueSet& values, uint64_t value) { return !(values & ValueSet::Of(value)).empty(); }

class ValueSets : public testing::TestWithParam<int> {
 protected:
  // A set, and one of its values.
  struct Sample {
    ValueSet values;
    uint64_t member;
  };

  int dwords() const { return GetParam(); }
  uint64_t top() const { return cfg::AllOnes(dwords()); }

  // Mostly near where arithmetic wraps or changes sign.
  uint64_t Value() {
    const std::array<uint64_t, 5> centres = {0, 32, top() / 2, uint64_t{1} << random_() % 64, random_()};
    return (centres[random_() % centres.size()] + random_() % 7 - 3) & top();
  }

  Sample Draw() {
    Sample sample{.member = Value()};
    sample.values = ValueSet::Of(sample.member);
    for (int more = random_() % 3 == 0 ? 0 : static_cast<int>(random_() % 9); more > 0; --more) {
      const uint64_t low = Value();
      const uint64_t high = std::max(low, random_() % 2 == 0 ? Value() : (low + random_() % 3) & top());
      sample.values = sample.values | ValueSet::Between(low, high);
      if (random_() % 2 == 0) sample.member = random_() % 2 == 0 ? high : low + (high - low) / 2;
    }
    return sample;
  }

  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

TEST_P(ValueSets, SetOperationsKeepEveryValue) {
  for (int trial = 0; trial < 5000; ++trial) {
    const auto [a, in_a] = Draw();
    const auto [b, in_b] = Draw();
    ASSERT_TRUE(Contains(a, in_a));
    ASSERT_TRUE(Contains(a | b, in_a) && Contains(a | b, in_b));
    ASSERT_EQ(a | b, b | a);
    ASSERT_EQ(a | a, a);
    if (Contains(b, in_a)) ASSERT_TRUE(Contains(a & b, in_a));
    ASSERT_NE(Contains(b, in_a), Contains(b.Complement(dwords()), in_a));
    ASSERT_TRUE(Contains(a.Shifted(in_b, dwords()), (in_a + in_b) & top()));
  }
}

TEST_P(ValueSets, ImagesAndPreimagesHoldWhatExecutionGives) {
  using enum cfg::Primitive;
  constexpr std::array kPrimitives = {kMove,      kSelect,     kAdd,   kSubtract, kMultiply, kMinimum,
                                      kMaximum,   kAnd,        kOr,    kXor,      kAndNot,   kOrNot,
                                      kShiftLeft, kShiftRight, kEqual, kLess,     kBitSet};
  for (int trial = 0; trial < 40000; ++trial) {
    const cfg::Expression expression{kPrimitives[trial % kPrimitives.size()], static_cast<uint8_t>(dwords()),
                                     random_() % 2 == 0};
    const auto [a, x] = Draw();
    const auto [b, y] = Draw();
    const uint64_t result = Evaluate(expression, x, y, random_() % 2 == 0);
    const ValueSet results = random_() % 2 == 0 || IsComparison(expression.primitive)
                                 ? ValueSet::Of(result)
                                 : ValueSet::Of(result) | Draw().values;
    SCOPED_TRACE(testing::Message() << "primitive " << static_cast<int>(expression.primitive) << " of " << x
                                    << " and " << y);
    ASSERT_TRUE(Contains(Image(expression, a, b), result));
    ASSERT_TRUE(Contains(Preimage(expression, Side::kA, a, b, results), x));
    ASSERT_TRUE(Contains(Preimage(expression, Side::kB, a, b, results), y));
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, ValueSets, testing::Values(1, 2));

}  // namespace
}  // namespace wavegate::paths
