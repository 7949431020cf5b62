#include "analyzers/launch/plan/operators.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace wavegate::launch {
namespace {

int64_t Whole(double value) { return static_cast<int64_t>(value); }
double Truth(bool value) { return value ? 1 : 0; }
double Scaled(double value, double exponent) { return value * std::exp2(exponent); }
double Remainder(double a, double b) { return b == 0 ? NAN : static_cast<double>(Whole(a) % Whole(b)); }

}  // namespace

std::span<const Operator> Operators() {
  using enum Operator::Result;
  static constexpr auto kOperators = std::to_array<Operator>({
      {"||", 1, kInteger, [](double a, double b) { return Truth(a != 0 || b != 0); }},
      {"&&", 2, kInteger, [](double a, double b) { return Truth(a != 0 && b != 0); }},
      {"|", 3, kIntegersOnly, [](double a, double b) { return static_cast<double>(Whole(a) | Whole(b)); }},
      {"&", 4, kIntegersOnly, [](double a, double b) { return static_cast<double>(Whole(a) & Whole(b)); }},
      {"==", 5, kInteger, [](double a, double b) { return Truth(a == b); }},
      {"!=", 5, kInteger, [](double a, double b) { return Truth(a != b); }},
      {"<<", 7, kIntegersOnly, Scaled},
      {">>", 7, kIntegersOnly, [](double a, double b) { return std::floor(Scaled(a, -b)); }},
      {"<=", 6, kInteger, [](double a, double b) { return Truth(a <= b); }},
      {">=", 6, kInteger, [](double a, double b) { return Truth(a >= b); }},
      {"<", 6, kInteger, [](double a, double b) { return Truth(a < b); }},
      {">", 6, kInteger, [](double a, double b) { return Truth(a > b); }},
      {"+", 8, kLikeOperands, [](double a, double b) { return a + b; }},
      {"-", 8, kLikeOperands, [](double a, double b) { return a - b; }},
      {"*", 9, kLikeOperands, [](double a, double b) { return a * b; }},
      {"/", 9, kLikeOperands, [](double a, double b) { return a / b; }},
      {"%", 9, kIntegersOnly, Remainder},
      {"min", 0, kLikeOperands, [](double a, double b) { return std::min(a, b); }},
      {"max", 0, kLikeOperands, [](double a, double b) { return std::max(a, b); }},
      {"ceil_div", 0, kIntegersOnly, [](double a, double b) { return std::ceil(a / b); }},
      {"round_up", 0, kIntegersOnly, [](double a, double b) { return std::ceil(a / b) * b; }},
      {"sqrt", 0, kReal, [](double a, double) { return std::sqrt(a); }, 1},
      {"log2", 0, kReal, [](double a, double) { return std::log2(a); }, 1},
  });
  return kOperators;
}

}  // namespace wavegate::launch
