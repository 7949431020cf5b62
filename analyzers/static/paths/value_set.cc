#include "analyzers/static/paths/value_set.h"

#include <algorithm>

namespace wavegate::paths {
namespace {

using cfg::AllOnes;
using cfg::Expression;
using enum cfg::Primitive;

constexpr size_t kMostIntervals = 6;
constexpr size_t kFewValues = 4;

Side Opposite(Side side) { return side == Side::kA ? Side::kB : Side::kA; }

// The values on `side` for which an equality or an ordering holds, given the other operand.
ValueSet Satisfying(const Expression& comparison, Side side, uint64_t other) {
  if (comparison.primitive == kEqual) return ValueSet::Of(other);
  // Flipping the sign bit turns the signed order into the unsigned one.
  const uint64_t top = AllOnes(comparison.dwords);
  const uint64_t bias = comparison.is_signed ? top / 2 + 1 : 0;
  const uint64_t bound = other ^ bias;
  const ValueSet failing = side == Side::kA ? ValueSet::Between(bound, top) : ValueSet::Between(0, bound);
  return failing.Complement(comparison.dwords).Shifted(bias, comparison.dwords);
}

bool IsOrdering(const Expression& expression) {
  return expression.primitive == kEqual || expression.primitive == kLess;
}

// What the expression adds to the operand on `side`, given the other, if that is all that it does.
std::optional<uint64_t> Offset(const Expression& expression, Side side, uint64_t other) {
  if (expression.primitive == kAdd) return other;
  if (expression.primitive == kAnd && other == AllOnes(expression.dwords)) return 0;
  if (expression.primitive == kAndNot && side == Side::kA && other == 0) return 0;
  if (expression.primitive == kSubtract && side == Side::kA) return -other;
  return std::nullopt;
}

ValueSet AnyResult(const Expression& expression) {
  return IsComparison(expression.primitive) ? ValueSet::Between(0, 1)
                                            : ValueSet::Everything(expression.dwords);
}

ValueSet ImageWithConstant(const Expression& expression, Side side, const ValueSet& values, uint64_t other) {
  const int dwords = expression.dwords;
  if (const auto offset = Offset(expression, side, other)) return values.Shifted(*offset, dwords);
  if (IsOrdering(expression)) {
    const ValueSet holds = values & Satisfying(expression, side, other);
    return ValueSet::Between(holds == values ? 1 : 0, holds.empty() ? 0 : 1);
  }
  const bool inverts_constant = expression.primitive == kAndNot && side == Side::kA;
  if (expression.primitive == kAnd || inverts_constant) {
    const uint64_t mask = inverts_constant ? ~other & AllOnes(dwords) : other;
    return ValueSet::Between(0, std::min(mask, values.max()));
  }
  if (expression.primitive == kMultiply || (expression.primitive == kShiftLeft && side == Side::kA)) {
    const uint64_t factor = Evaluate(expression, 1, other);
    if (factor != 0 && values.max() > AllOnes(dwords) / factor) return AnyResult(expression);
    return ValueSet::Between(values.min() * factor, values.max() * factor);
  }
  const bool is_monotonic = expression.primitive == kMinimum || expression.primitive == kMaximum ||
                            (expression.primitive == kShiftRight && side == Side::kA);
  if (!is_monotonic || expression.is_signed) return AnyResult(expression);
  return ValueSet::Between(Evaluate(expression, values.min(), other),
                           Evaluate(expression, values.max(), other));
}

}  // namespace

ValueSet ValueSet::Between(uint64_t low, uint64_t high) {
  ValueSet set;
  if (low <= high) set.intervals_.push_back({low, high});
  return set;
}

std::optional<uint64_t> ValueSet::Single() const {
  return !empty() && min() == max() ? std::optional(min()) : std::nullopt;
}

absl::InlinedVector<uint64_t, 4> ValueSet::Enumerate() const {
  absl::InlinedVector<uint64_t, 4> values;
  for (const auto [low, high] : intervals_) {
    if (high - low >= kFewValues - values.size()) return {};
    for (uint64_t step = 0; step <= high - low; ++step) values.push_back(low + step);
  }
  return values;
}

ValueSet ValueSet::operator|(const ValueSet& other) const {
  ValueSet either = *this;
  either.intervals_.insert(either.intervals_.end(), other.intervals_.begin(), other.intervals_.end());
  either.Normalize();
  return either;
}

ValueSet ValueSet::operator&(const ValueSet& other) const {
  ValueSet both;
  for (const Interval& ours : intervals_) {
    for (const Interval& theirs : other.intervals_) {
      const Interval common{std::max(ours.low, theirs.low), std::min(ours.high, theirs.high)};
      if (common.low <= common.high) both.intervals_.push_back(common);
    }
  }
  both.Normalize();
  return both;
}

ValueSet ValueSet::Complement(int dwords) const {
  ValueSet rest;
  uint64_t next = 0;
  for (const auto [low, high] : intervals_) {
    if (low > next) rest.intervals_.push_back({next, low - 1});
    if (high >= AllOnes(dwords)) return rest;
    next = high + 1;
  }
  rest.intervals_.push_back({next, AllOnes(dwords)});
  return rest;
}

ValueSet ValueSet::Shifted(uint64_t offset, int dwords) const {
  const uint64_t top = AllOnes(dwords);
  ValueSet shifted;
  for (const Interval& interval : intervals_) {
    const uint64_t low = (interval.low + offset) & top;
    const uint64_t high = (interval.high + offset) & top;
    if (low > high) shifted.intervals_.push_back({0, high});
    shifted.intervals_.push_back({low, low > high ? top : high});
  }
  shifted.Normalize();
  return shifted;
}

void ValueSet::Normalize() {
  if (intervals_.size() < 2) return;
  std::ranges::sort(intervals_);
  size_t last = 0;
  for (size_t i = 1; i < intervals_.size(); ++i) {
    const Interval next = intervals_[i];
    const bool is_apart = next.low > intervals_[last].high && next.low - intervals_[last].high > 1;
    if (is_apart && last + 1 < kMostIntervals) {
      intervals_[++last] = next;
    } else {
      intervals_[last].high = std::max(intervals_[last].high, next.high);
    }
  }
  intervals_.resize(last + 1);
}

ValueSet Image(const Expression& expression, const ValueSet& a, const ValueSet& b) {
  if (a.empty() || b.empty()) return {};
  if (expression.primitive == kMove) return a;
  if (expression.primitive == kSelect) return a | b;
  const auto few_a = a.Enumerate();
  const auto few_b = b.Enumerate();
  if (few_a.empty() && few_b.empty()) return AnyResult(expression);
  ValueSet image;
  for (const uint64_t y : few_b) {
    if (few_a.empty()) image = image | ImageWithConstant(expression, Side::kA, a, y);
    for (const uint64_t x : few_a) image = image | ValueSet::Of(Evaluate(expression, x, y));
  }
  if (!few_b.empty()) return image;
  for (const uint64_t x : few_a) image = image | ImageWithConstant(expression, Side::kB, b, x);
  return image;
}

ValueSet Preimage(const Expression& expression, Side side, const ValueSet& a, const ValueSet& b,
                  const ValueSet& result) {
  const auto on = [&](Side which) -> const ValueSet& { return which == Side::kA ? a : b; };
  const ValueSet& values = on(side);
  if (expression.primitive == kMove) return side == Side::kA ? values & result : values;
  if (const auto other = on(Opposite(side)).Single()) {
    if (const auto offset = Offset(expression, side, *other)) {
      return values & result.Shifted(-*offset, expression.dwords);
    }
    if (IsOrdering(expression) && result.Single()) {
      const ValueSet holds = Satisfying(expression, side, *other);
      return values & (result.min() != 0 ? holds : holds.Complement(expression.dwords));
    }
    if (values.empty() || result.empty()) return {};
    const bool keeps_low_bits = expression.primitive == kAnd && (*other & (*other + 1)) == 0;
    if (keeps_low_bits && values.max() <= *other) return values & result;
    if (expression.primitive == kShiftRight && side == Side::kA && !expression.is_signed &&
        expression.dwords == 1 && values.Enumerate().empty()) {
      const uint64_t shift = *other & 31;
      return values & ValueSet::Between(result.min() << shift, ((result.max() + 1) << shift) - 1);
    }
  }
  const auto few = values.Enumerate();
  if (few.empty()) return values;
  ValueSet kept;
  for (const uint64_t value : few) {
    const ValueSet one = ValueSet::Of(value);
    const ValueSet image = side == Side::kA ? Image(expression, one, b) : Image(expression, a, one);
    if (!(image & result).empty()) kept = kept | one;
  }
  return kept;
}

}  // namespace wavegate::paths
