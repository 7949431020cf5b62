#include "analyzers/launch/file/evaluator.h"

#include <cmath>

#include "absl/strings/str_format.h"

namespace wavegate::launch {

Number Evaluator::Evaluate(const spec::Value& value) const {
  const absl::StatusOr<Number> number = value.expression.Evaluate(scope);
  if (!number.ok()) throw spec::Error(value.line, std::string(number.status().message()) + at_shape);
  return *number;
}

double Evaluator::WholeWithin(const spec::Value& value, double lowest, double highest) const {
  const double number = Evaluate(value).value;
  if (number != std::trunc(number) || number < lowest || number > highest) {
    throw spec::Error(value.line,
                      absl::StrFormat("\"%s\" is %.16g%s, but must be a whole number from %.0f to %.0f",
                                      value.expression.text(), number, at_shape, lowest, highest));
  }
  return number;
}

uint64_t Evaluator::Count(const spec::Value& value, uint64_t most) const {
  return static_cast<uint64_t>(WholeWithin(value, 0, static_cast<double>(most)));
}

std::vector<uint64_t> Evaluator::Counts(const std::vector<spec::Value>& values) const {
  std::vector<uint64_t> counts;
  counts.reserve(values.size());
  for (const spec::Value& value : values) counts.push_back(Count(value));
  return counts;
}

}  // namespace wavegate::launch
