#include "analyzers/static/lds/assumptions.h"

#include <algorithm>

namespace wavegate::lds {
namespace {

using enum isa::Primitive;

// How far into a term the assumptions are followed.
constexpr int kDeepest = 16;
// An unknown that selects among more buffers than this is left unknown.
constexpr uint64_t kFewValues = 4;
constexpr int kDeepestCaseSplit = 6;
constexpr uint32_t kLargestStepBits = 12;

void Record(TermId term, Range range, Assumptions& assumptions) {
  const auto place = std::ranges::lower_bound(assumptions, term, {}, &Assumption::term);
  if (place != assumptions.end() && place->term == term) {
    place->range = range;
  } else {
    assumptions.insert(place, {term, range});
  }
}

// A counter that has reached its limit, and had not one step earlier, tells how many steps the limit holds.
// That ties the half by which an unrolled loop ends to the parity that its epilogue tests.
bool AssumeTrips(Algebra& algebra, const Term& failed, Assumptions& assumptions) {
  const Value counter = failed.operands[0];
  const Value limit = failed.operands[1];
  const Range counts = Reader(algebra, assumptions).RangeOf(counter);
  for (uint32_t shift = 0; shift < kLargestStepBits && (counts.IsSingle() || counts.stride >> shift > 1);
       ++shift) {
    const uint32_t step = 1U << shift;
    if ((counts.Bits().may & (step - 1)) != 0) break;
    Reader reader(algebra, assumptions);
    const Range was_below = counts.IsSingle()
                                ? Image(failed.step, counts + (0 - step), reader.RangeOf(limit))
                                : reader.RangeOf(algebra.Apply(failed.step, counter + (0 - step), limit));
    if (was_below != Range::Of(1)) continue;
    const Value trips = algebra.Apply({kShiftRight}, limit + (step - 1), Value::Of(shift));
    const Range values = Image({kShiftRight}, counts, Range::Of(shift));
    if (!values.IsSingle() || trips.IsConcrete()) return Assume(algebra, trips, values, assumptions);
    // It follows already, but would not outlast a join with another trip.
    Record(trips.term, values + (0 - trips.constant), assumptions);
    break;
  }
  return true;
}

// What a comparison's outcome says of its operands.
bool AssumeComparison(Algebra& algebra, const Term& term, bool holds, Assumptions& assumptions) {
  const auto [a, b, unused, unused_too] = term.operands;
  if (term.step.primitive == kEqual)
    return Assume(algebra, a, holds ? Range::Of(0) : Range::Between(1, UINT32_MAX), assumptions);
  const bool is_signed = term.step.is_signed;
  const int64_t bottom = is_signed ? INT32_MIN : 0;
  const int64_t top = is_signed ? INT32_MAX : UINT32_MAX;
  const Value lower = holds ? a : b;
  const Value upper = holds ? b : a;
  Reader reader(algebra, assumptions);
  const int64_t most = reader.RangeOf(upper).Most(is_signed) - (holds ? 1 : 0);
  const int64_t least = reader.RangeOf(lower).Least(is_signed) + (holds ? 1 : 0);
  return most >= bottom && least <= top &&
         Assume(algebra, lower, Range::Between(bottom, most), assumptions) &&
         Assume(algebra, upper, Range::Between(least, top), assumptions) &&
         (holds || AssumeTrips(algebra, term, assumptions));
}

bool AssumeOperands(Algebra& algebra, const Term& term, Range range, Assumptions& assumptions) {
  const Value a = term.operands[0];
  const Value b = term.operands[1];
  if (term.kind == Term::kSum && b.term == 0 && a.constant == UINT32_MAX)
    return Assume(algebra, {a.term}, range * UINT32_MAX, assumptions);
  if (term.kind != Term::kStep) return true;
  if (IsComparison(term.step.primitive))
    return AssumeComparison(algebra, term, range.first != 0, assumptions);
  if (term.step.primitive != kShiftRight || !b.IsConstant()) return true;
  const uint32_t count = b.constant % 32;
  const int64_t least = range.Least(term.step.is_signed) * (int64_t{1} << count);
  const int64_t most = (range.Most(term.step.is_signed) + 1) * (int64_t{1} << count) - 1;
  return most - least > UINT32_MAX || Assume(algebra, a, Range::Between(least, most), assumptions);
}

}  // namespace

bool Assume(Algebra& algebra, Value value, Range range, Assumptions& assumptions) {
  const Range before = Reader(algebra, assumptions).RangeOf({value.term});
  range = range + (0 - value.constant);
  // Either way holds all the common values. It keeps the stride of the range that it starts from.
  const std::optional<Range> narrowed =
      range.stride > before.stride ? range.Within(before) : before.Within(range);
  if (!narrowed) return false;
  if (narrowed->size() >= before.size()) return true;
  Record(value.term, *narrowed, assumptions);
  return AssumeOperands(algebra, algebra[value.term], *narrowed, assumptions);
}

bool Reader::IsUnaffected(TermId id, int depth) const {
  return assumptions_.empty() || id < assumptions_.front().term || depth > kDeepest;
}

Range Reader::RangeOf(Value value, int depth) {
  return RangeOfTerm(value.term, depth) + algebra_.RangeOfConcrete(value);
}

Range Reader::RangeOfTerm(TermId id, int depth) {
  const Term& term = algebra_[id];
  if (IsUnaffected(id, depth)) return term.range;
  if (const auto known = ranges_.find(id); known != ranges_.end()) return known->second;
  algebra_.CountVisit();
  const auto assumed = std::ranges::lower_bound(assumptions_, id, {}, &Assumption::term);
  Range range = assumed != assumptions_.end() && assumed->term == id ? assumed->range : term.range;
  if (range.IsSingle() || term.IsUnknown()) return range;

  const auto operand = [&](int index) { return RangeOf(term.operands[index], depth + 1); };
  Range computed;
  if (term.kind == Term::kSum) {
    computed = Range::Of(0);
    for (const Value addend : term.operands)
      computed = computed + RangeOfTerm(addend.term, depth + 1) * addend.constant;
  } else if (term.kind == Term::kStep && term.step.primitive == kSelect) {
    const Range condition = operand(2);
    computed = condition.IsSingle() ? operand(condition.first != 0 ? 0 : 1) : operand(0).Hull(operand(1));
  } else if (term.kind == Term::kStep) {
    computed = Image(term.step, operand(0), operand(1));
  }
  if (computed.size() < range.size()) std::swap(computed, range);
  return ranges_[id] = range.Within(computed).value_or(range);
}

Value Reader::Simplify(Value value, int depth) {
  if (IsUnaffected(value.term, depth)) return value;
  auto known = simplified_.find(value.term);
  if (known == simplified_.end()) {
    Value simple{value.term};
    // A load from an address that is now known is still the same unknown.
    if (!RangeOf(simple, depth).IsSingle() && !algebra_[value.term].IsUnknown()) {
      simple = algebra_.Rebuild(value.term, [&](Value operand) { return Simplify(operand, depth + 1); });
    }
    if (const Range range = RangeOf(simple, depth); range.IsSingle()) simple = Value::Of(range.first);
    known = simplified_.emplace(value.term, simple).first;
  }
  return algebra_.Sum(known->second, value.Concrete());
}

// Returns whether the term is made of uniform unknowns that have few values each.
bool Reader::FindFewValued(TermId id, int depth, TermId& found) {
  if (id == 0) return true;
  const Term& term = algebra_[id];
  if (term.is_uniform && RangeOf({id}).size() <= kFewValues) {
    found = id;
    return true;
  }
  const auto has_few = [&](Value operand) { return FindFewValued(operand.term, depth + 1, found); };
  return !term.IsUnknown() && depth < kDeepestCaseSplit && std::ranges::all_of(term.operands, has_few);
}

std::optional<Value> Reader::CaseSplitFor(Value value) {
  TermId few_valued = 0;
  if (!FindFewValued(value.term, 0, few_valued) || few_valued == 0) return std::nullopt;
  const Value split = algebra_.Apply({kEqual}, Value{few_valued}, Value::Of(RangeOf({few_valued}).first));
  return RangeOf(split).IsSingle() ? std::nullopt : std::optional(split);
}

}  // namespace wavegate::lds
