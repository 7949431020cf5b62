#include "analyzers/launch/plan/expression.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "analyzers/launch/plan/operators.h"

namespace wavegate::launch {
namespace {

constexpr int kDeepestNesting = 64;
constexpr size_t kMostOperands = 64;

size_t PlaceOf(std::string_view name, std::vector<std::string>& names) {
  const auto place = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
  if (place == names.size()) names.emplace_back(name);
  return place;
}

}  // namespace

class Expression::Parser {
 public:
  explicit Parser(Expression& expression) : expression_(expression), rest_(expression.text_) {}

  absl::Status Run() {
    if (ParseAbove(0, 0) && (Take(""), rest_.empty())) return absl::OkStatus();
    if (why_.empty()) why_ = rest_.empty() ? "it ends too early" : absl::StrFormat("at \"%s\"", rest_);
    return absl::InvalidArgumentError(absl::StrFormat("cannot read \"%s\": %s", expression_.text_, why_));
  }

 private:
  bool Take(std::string_view token) {
    while (!rest_.empty() && absl::ascii_isspace(rest_.front())) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool Emit(const Step& step) {
    expression_.steps_.push_back(step);
    return true;
  }

  bool EmitOperator(std::string_view name, size_t operands = 2) {
    const auto op = std::ranges::find(Operators(), name, &Operator::name);
    if (op != Operators().end() && op->operands == operands)
      return Emit({.kind = Step::kOperator, .operands = operands, .op = &*op});
    why_ = op == Operators().end()
               ? absl::StrFormat("there is no function %s", name)
               : absl::StrFormat("%s takes %s", name, op->operands == 1 ? "one value" : "two values");
    return false;
  }

  bool EmitCall(std::string_view name, size_t operands) {
    if (name == "pick" && operands >= 2) return Emit({.kind = Step::kPick, .operands = operands});
    if (name == "if" && operands == 3) return Emit({.kind = Step::kIf, .operands = operands});
    if (name != "pick" && name != "if") return EmitOperator(name, operands);
    why_ = "write if(CONDITION, THEN, ELSE) or pick(N, FIRST, SECOND...)";
    return false;
  }

  // NOLINTBEGIN(misc-no-recursion): kDeepestNesting bounds it.
  bool ParseAbove(int precedence, int depth) {
    if (!ParseOperand(depth)) return false;
    while (Take("")) {
      const auto op = std::ranges::find_if(Operators(), [&](const Operator& each) {
        return each.precedence > 0 && rest_.starts_with(each.name);
      });
      if (op == Operators().end() || op->precedence <= precedence) break;
      if (!(Take(op->name) && ParseAbove(op->precedence, depth + 1) && EmitOperator(op->name))) return false;
    }
    return true;
  }

  bool ParseOperand(int depth) {
    if (depth > kDeepestNesting) return false;
    if (Take("(")) return ParseAbove(0, depth + 1) && Take(")");
    // -x is 0 - x, and !x is 0 == x.
    if (const bool minus = Take("-"); minus || Take("!"))
      return Emit({.literal = Number::Integer(0)}) && ParseOperand(depth + 1) &&
             EmitOperator(minus ? "-" : "==");
    if (rest_.empty()) return false;
    return absl::ascii_isalpha(rest_.front()) || rest_.front() == '_' ? ParseName(depth) : ParseLiteral();
  }

  // Returns how many values there are ahead of `end`.
  std::optional<size_t> ParseList(std::string_view end, int depth) {
    for (size_t count = 1; count <= kMostOperands && ParseAbove(0, depth + 1); ++count) {
      if (Take(end)) return count;
      if (!Take(",")) break;
    }
    return std::nullopt;
  }

  bool ParseName(int depth) {
    const auto* end = std::ranges::find_if(rest_, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; });
    const std::string_view name(rest_.begin(), end);
    Take(name);
    if (Take("(")) {
      const std::optional<size_t> count = ParseList(")", depth);
      return count && EmitCall(name, *count);
    }
    if (!Take("[")) return Emit({.kind = Step::kName, .name = PlaceOf(name, expression_.names_)});
    const std::optional<size_t> count = ParseList("]", depth);
    return count &&
           Emit({.kind = Step::kSubscript, .operands = *count, .name = PlaceOf(name, expression_.tensors_)});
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
  std::string why_;
};

absl::StatusOr<Expression> Expression::Parse(std::string_view text) {
  Expression expression;
  expression.text_ = text;
  if (absl::Status status = Parser(expression).Run(); !status.ok()) return status;
  return expression;
}

std::string_view Expression::ElementOf() const {
  if (steps_.empty() || steps_.back().kind != Step::kSubscript) return {};
  return tensors_[steps_.back().name];
}

}  // namespace wavegate::launch
