#include "analyzers/launch/plan/expression.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace wavegate::launch {

// Every operator takes two operands: -x is 0 - x, and !x is 0 == x.
struct Expression::Operator {
  enum Result : uint8_t { kLikeOperands, kInteger, kIntegersOnly };

  std::string_view name;
  int precedence;  // 0 for a function.
  Result result;
  double (*apply)(double, double);
};

namespace {

constexpr double kLargestInteger = 0x1p53;
constexpr int kDeepestNesting = 64;

int64_t Whole(double value) { return static_cast<int64_t>(value); }
double Truth(bool value) { return value ? 1 : 0; }
double Scaled(double value, double exponent) { return value * std::exp2(exponent); }

}  // namespace

class Expression::Parser {
 public:
  explicit Parser(Expression& expression) : expression_(expression), rest_(expression.text_) {}

  absl::Status Run() {
    if (ParseAbove(0, 0) && (Take(""), rest_.empty())) return absl::OkStatus();
    const std::string where = rest_.empty() ? "it ends too early" : absl::StrFormat("at \"%s\"", rest_);
    return absl::InvalidArgumentError(absl::StrFormat("cannot read \"%s\": %s", expression_.text_, where));
  }

 private:
  // An operator comes ahead of those that it starts with.
  static std::span<const Operator> Operators() {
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
        {"%", 9, kIntegersOnly, [](double a, double b) { return std::fmod(a, b); }},
        {"min", 0, kLikeOperands, [](double a, double b) { return std::min(a, b); }},
        {"max", 0, kLikeOperands, [](double a, double b) { return std::max(a, b); }},
        {"ceil_div", 0, kIntegersOnly, [](double a, double b) { return std::ceil(a / b); }},
        {"round_up", 0, kIntegersOnly, [](double a, double b) { return std::ceil(a / b) * b; }},
    });
    return kOperators;
  }

  bool Take(std::string_view token) {
    while (!rest_.empty() && absl::ascii_isspace(rest_.front())) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool Emit(std::string_view name) {
    expression_.steps_.push_back({.op = &*std::ranges::find(Operators(), name, &Operator::name)});
    return true;
  }

  // NOLINTBEGIN(misc-no-recursion): kDeepestNesting bounds it.
  bool ParseAbove(int precedence, int depth) {
    if (!ParseOperand(depth)) return false;
    while (Take("")) {
      const auto op = std::ranges::find_if(Operators(), [&](const Operator& each) {
        return each.precedence > 0 && rest_.starts_with(each.name);
      });
      if (op == Operators().end() || op->precedence <= precedence) break;
      if (!(Take(op->name) && ParseAbove(op->precedence, depth + 1) && Emit(op->name))) return false;
    }
    return true;
  }

  bool ParseOperand(int depth) {
    if (depth > kDeepestNesting) return false;
    if (Take("(")) return ParseAbove(0, depth + 1) && Take(")");
    if (const bool minus = Take("-"); minus || Take("!")) {
      expression_.steps_.push_back({.literal = Number::Integer(0)});
      return ParseOperand(depth + 1) && Emit(minus ? "-" : "==");
    }
    if (rest_.empty()) return false;
    return absl::ascii_isalpha(rest_.front()) || rest_.front() == '_' ? ParseName(depth) : ParseLiteral();
  }

  bool ParseName(int depth) {
    const auto* end = std::ranges::find_if(rest_, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; });
    const std::string_view name(rest_.begin(), end);
    Take(name);
    if (std::ranges::find(Operators(), name, &Operator::name) != Operators().end()) {
      return Take("(") && ParseAbove(0, depth + 1) && Take(",") && ParseAbove(0, depth + 1) && Take(")") &&
             Emit(name);
    }
    std::vector<std::string>& names = expression_.names_;
    const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size()) names.emplace_back(name);
    expression_.steps_.push_back({.name = static_cast<int>(index)});
    return true;
  }
  // NOLINTEND(misc-no-recursion)

  bool ParseLiteral() {
    const bool hex = Take("0x") || Take("0X");
    Number number;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number.value,
                                              hex ? std::chars_format::hex : std::chars_format::general);
    if (error != std::errc()) return false;
    const std::string_view digits(rest_.begin(), end);
    number.integer = digits.find_first_of(hex ? ".pP" : ".eE") == std::string_view::npos;
    if (number.integer && number.value > kLargestInteger) return false;
    expression_.steps_.push_back({.literal = number});
    return Take(digits);
  }

  Expression& expression_;
  std::string_view rest_;
};

absl::StatusOr<Expression> Expression::Parse(std::string_view text) {
  Expression expression;
  expression.text_ = text;
  if (absl::Status status = Parser(expression).Run(); !status.ok()) return status;
  return expression;
}

absl::StatusOr<Number> Expression::Evaluate(std::span<const Number> values) const {
  absl::InlinedVector<Number, 8> stack;
  for (const Step& step : steps_) {
    if (step.op == nullptr) {
      stack.push_back(step.name >= 0 ? values[step.name] : step.literal);
      continue;
    }
    const Number right = stack.back();
    stack.pop_back();
    Number& left = stack.back();
    const bool integers = left.integer && right.integer;
    if (step.op->result == Operator::kIntegersOnly && !integers) {
      return absl::InvalidArgumentError(
          absl::StrFormat("in \"%s\", %s needs integers", text_, step.op->name));
    }
    left = {step.op->apply(left.value, right.value), integers || step.op->result == Operator::kInteger};
    if (!left.integer) continue;
    if (!(std::abs(left.value) <= kLargestInteger)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("\"%s\" %s", text_, right.value == 0 ? "divides by zero" : "overflows"));
    }
    left.value = std::trunc(left.value);
  }
  return stack.back();
}

absl::StatusOr<Number> Expression::Evaluate(const Scope& scope) const {
  std::vector<Number> values;
  values.reserve(names_.size());
  for (const std::string& name : names_) values.push_back(scope.at(name));
  return Evaluate(values);
}

}  // namespace wavegate::launch
