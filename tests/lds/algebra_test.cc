// Random expressions are computed twice: on Values, which are simplified as they go, and on numbers.
#include "analyzers/static/lds/algebra.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <vector>

#include "analyzers/static/lds/assumptions.h"
#include "analyzers/static/lds/witness.h"

namespace wavegate::lds {
namespace {

using enum isa::Primitive;

class Expressions {
 public:
  struct Both {
    Value value;
    Lanes numbers;
  };

  Expressions(int lanes, uint32_t seed) : algebra(lanes), random_(seed) {
    for (const Range range : {Range(), Range::Between(0, 7), Range{0, 1 << 20, 256}, Range::Between(0, 1)}) {
      const uint32_t number = range.first + range.stride * ((random_() >> random_() % 32) % range.size());
      made.push_back({algebra.NewSymbol(true, range), Everywhere(number)});
      EXPECT_TRUE(witness.Require(algebra, made.back().value, number));
    }
    Lanes ids{};
    for (int lane = 0; lane < lanes; ++lane) ids[lane] = lane;
    made.push_back({algebra.FromLanes(ids), ids});
  }

  void AddOne() {
    constexpr std::array kPrimitives = {
        kAdd,    kSubtract, kMultiply,  kMultiplyHigh, kMinimum, kMaximum, kAnd,    kOr,    kXor,
        kAndNot, kOrNot,    kShiftLeft, kShiftRight,   kEqual,   kLess,    kBitSet, kSelect};
    const isa::TypedPrimitive step{kPrimitives[random_() % kPrimitives.size()], 1, random_() % 2 == 0};
    const Both a = Operand();
    const Both b = Operand();
    const Both c = step.primitive == kSelect ? Apply({kLess}, Operand(), Operand()) : Both{};
    made.push_back(Apply(step, a, b, c));
  }

  int SomeLane() { return static_cast<int>(random_() % algebra.lanes()); }

  Algebra algebra;
  Witness witness;
  std::vector<Both> made;

 private:
  static Lanes Everywhere(uint32_t number) {
    Lanes lanes;
    lanes.fill(number);
    return lanes;
  }

  Both Operand() {
    constexpr std::array<uint32_t, 9> kConstants = {0, 1, 2, 4, 8, 31, 255, 256, UINT32_MAX};
    const uint32_t constant = kConstants[random_() % kConstants.size()];
    return random_() % 3 == 0 ? Both{Value::Of(constant), Everywhere(constant)}
                              : made[random_() % made.size()];
  }

  Both Apply(isa::TypedPrimitive step, const Both& a, const Both& b, const Both& c = {}) {
    Both result{algebra.Apply(step, a.value, b.value, c.value)};
    for (int lane = 0; lane < algebra.lanes(); ++lane)
      result.numbers[lane] = Evaluate(step, a.numbers[lane], b.numbers[lane], c.numbers[lane]);
    return result;
  }

  std::mt19937 random_;
};

constexpr uint32_t kSeeds = 1500;
constexpr int kOperations = 30;

TEST(Algebra, KeepsTheValueOfEveryLane) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    Expressions expressions(seed % 2 == 0 ? 32 : 64, seed);
    for (int operation = 0; operation < kOperations; ++operation) {
      expressions.AddOne();
      const auto [value, numbers] = expressions.made.back();
      const int lane = expressions.SomeLane();
      ASSERT_EQ(expressions.witness.ValueOf(expressions.algebra, value, lane), numbers[lane])
          << seed << " " << operation;
      ASSERT_TRUE(expressions.algebra.RangeOf(value).Contains(numbers[lane])) << seed << " " << operation;
      const KnownBits bits = expressions.algebra.BitsOf(value);
      ASSERT_EQ((numbers[lane] & bits.may) | bits.must, numbers[lane]) << seed << " " << operation;
    }
  }
}

TEST(Algebra, AssumptionsThatAreTrueRuleOutNoValue) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    Expressions expressions(32, seed);
    Algebra& algebra = expressions.algebra;
    Assumptions assumptions;
    for (int operation = 0; operation < kOperations; ++operation) {
      expressions.AddOne();
      const auto [value, numbers] = expressions.made.back();
      if (algebra.IsUniform(value) && algebra.RangeOf(value).IsBoolean())
        ASSERT_TRUE(Assume(algebra, value, Range::Of(numbers[0]), assumptions)) << seed << " " << operation;
    }
    Reader reader(algebra, assumptions);
    for (const auto& [value, numbers] : expressions.made) {
      const int lane = expressions.SomeLane();
      ASSERT_TRUE(reader.RangeOf(value).Contains(numbers[lane])) << seed;
      ASSERT_EQ(expressions.witness.ValueOf(algebra, reader.Simplify(value), lane), numbers[lane]) << seed;
    }
  }
}

}  // namespace
}  // namespace wavegate::lds
