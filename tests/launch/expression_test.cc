#include "analyzers/launch/plan/expression.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "analyzers/launch/file/kernel_pattern.h"

namespace wavegate::launch {
namespace {

using ::testing::HasSubstr;

absl::StatusOr<Number> Evaluate(const std::string& text) {
  const absl::StatusOr<Expression> expression = Expression::Parse(text);
  if (!expression.ok()) return expression.status();
  return expression->Evaluate(Scope{{"M", Number::Integer(300)}, {"half", {0.5}}});
}

std::string ErrorOf(const std::string& text) { return std::string(Evaluate(text).status().message()); }

TEST(Expression, FollowsThePrecedenceAndTheIntegerDivisionOfC) {
  for (const auto& [text, value] : {std::pair{"1 + 2 * 3", 7.0},
                                    {"10 - 4 - 3", 3},
                                    {"M / 7", 42},
                                    {"-M / 7", -42},
                                    {"M / 8.0", 37.5},
                                    {"M * half", 150},
                                    {"1 << 2 + 1", 8},
                                    {"0xf0 >> 4 & 3 | 8", 11},
                                    {"M % 4 == 0 && !(M < 300) || 0", 1},
                                    {"ceil_div(M, 64) + round_up(M, 64)", 325},
                                    {"max(min(M, 5), 1e-3)", 5}}) {
    EXPECT_EQ(Evaluate(text)->value, value) << text;
  }
}

TEST(Expression, NamesWhatIsWrong) {
  EXPECT_THAT(ErrorOf("M +"), HasSubstr("ends too early"));
  EXPECT_THAT(ErrorOf("2 M"), HasSubstr("at \"M\""));
  EXPECT_THAT(ErrorOf("ceil_div(M, 0)"), HasSubstr("divides by zero"));
  EXPECT_THAT(ErrorOf("M << 60"), HasSubstr("overflows"));
  EXPECT_THAT(ErrorOf("half % 2"), HasSubstr("needs integers"));
  EXPECT_THAT(ErrorOf(std::string(100'000, '(')), HasSubstr("cannot read"));
}

TEST(KernelPattern, CapturesWholeNumbers) {
  EXPECT_EQ(MatchKernel("*_{m}x{n}*", "_ZN5gemm_tn_128x64_split"),
            (Scope{{"m", Number::Integer(128)}, {"n", Number::Integer(64)}}));
  EXPECT_EQ(MatchKernel("g?mm", "gemm"), Scope());
  EXPECT_EQ(MatchKernel("gemm", "gemm_2"), std::nullopt);
  EXPECT_EQ(MatchKernel("gemm_{m}", "gemm_x"), std::nullopt);
}

}  // namespace
}  // namespace wavegate::launch
