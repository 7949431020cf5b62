// The arithmetic of launch files: C's operators over named values, with min, max, ceil_div and round_up.
//
//   auto tiles = Expression::Parse("ceil_div(M, 64) * batch");
//   tiles->Evaluate(Scope{{"M", Number::Integer(300)}, {"batch", Number::Integer(2)}});  // 10
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace wavegate::launch {

// As in C, an operation on two integers gives an integer. Integers are exact up to 2^53.
struct Number {
  double value = 0;
  bool integer = false;

  static Number Integer(uint64_t value) { return {static_cast<double>(value), true}; }
  bool operator==(const Number&) const = default;
};

using Scope = std::map<std::string, Number, std::less<>>;

class Expression {
 public:
  static absl::StatusOr<Expression> Parse(std::string_view text);

  const std::string& text() const { return text_; }
  // The names that it uses, each once.
  const std::vector<std::string>& names() const { return names_; }

  // `values` go with names(). Division by zero and overflow are InvalidArgument.
  absl::StatusOr<Number> Evaluate(std::span<const Number> values) const;
  // Every name must be in the scope.
  absl::StatusOr<Number> Evaluate(const Scope& scope) const;

  bool operator==(const Expression& other) const { return text_ == other.text_; }

 private:
  class Parser;
  struct Operator;
  // One step of the postfix form: applies an operator, or else pushes a named value, or else a literal.
  struct Step {
    const Operator* op = nullptr;
    int name = -1;
    Number literal;
  };

  std::string text_;
  std::vector<std::string> names_;
  std::vector<Step> steps_;
};

}  // namespace wavegate::launch
