// Each half of a lane mask is an ordered binary decision diagram, whose variables ("atoms") are the results
// of comparisons and whose leaves are constants. Equal masks are then equal Values. So EXEC is known to be
// back to what it was after an if and its else, and a register written under one mask is known under any part
// of it.
#include <algorithm>
#include <tuple>

#include "analyzers/static/lds/algebra.h"

namespace wavegate::lds {
namespace {

using enum isa::Primitive;

// A larger diagram becomes an atom itself.
constexpr int kMostChoices = 200;
constexpr uint64_t kLargeMask = 3;

// Atoms that are the same for all lanes come first, so that a branch can be decided by them. Then the newest.
auto OrderOf(const Algebra::Split& split) { return std::tuple(split.condition, split.atom); }

}  // namespace

bool Algebra::IsMask(Value value) const {
  if ((*this)[value.term].is_mask) return value.constant == 0;
  return AsTwoValued(value).has_value();
}

Algebra::Split Algebra::SplitOf(Value mask) {
  if (const std::optional<TwoValued> two = AsTwoValued(mask)) {
    return {Difference({}, {two->condition}), Value::Of(two->if_true), Value::Of(two->if_false),
            two->condition};
  }
  const Term& term = (*this)[mask.term];
  if (term.kind != Term::kChoice || mask.constant != 0) return {mask, Value::Of(UINT32_MAX), Value::Of(0)};
  return {term.operands[0], term.operands[1], term.operands[2], static_cast<TermId>(term.tag)};
}

Value Algebra::Choice(const Split& split) {
  const auto [atom, inside, outside, condition] = split;
  if (inside == outside) return inside;
  if (condition != 0 && inside.IsConstant() && outside.IsConstant())
    return Select({condition}, inside, outside);
  if (inside.Is(UINT32_MAX) && outside.Is(0)) return atom;
  const KnownBits where = BitsOf(atom);
  const KnownBits a = BitsOf(inside);
  const KnownBits b = BitsOf(outside);
  const KnownBits bits{(a.may & where.may) | (b.may & ~where.must),
                       (a.must | ~where.may) & (b.must | where.must)};
  const int choices = 1 + (*this)[inside.term].choices + (*this)[outside.term].choices;
  if (choices > kMostChoices)
    return Function({.is_mask = true, .tag = kLargeMask, .bits = bits}, std::array{atom, inside, outside});
  return Add({.kind = Term::kChoice,
              .is_mask = true,
              .choices = static_cast<uint16_t>(choices),
              .tag = condition,
              .operands = {atom, inside, outside},
              .bits = bits});
}

Value Algebra::Bitwise(isa::Primitive primitive, Value a, Value b) {
  if (a.IsConstant() && b.IsConstant()) return Value::Of(isa::Evaluate({primitive}, a.constant, b.constant));
  // With one side all zeros or all ones, or both sides the same, most results need no walk.
  for (const auto& [fixed, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (!fixed.Is(0) && !fixed.Is(UINT32_MAX) && a != b) continue;
    const auto result = [&](uint32_t bits) {
      return static_cast<uint32_t>(
          isa::Evaluate({primitive}, a == other ? bits : a.constant, b == other ? bits : b.constant));
    };
    if (result(0) == result(UINT32_MAX)) return Value::Of(result(0));
    if (result(0) == 0) return other;
  }
  const Question question{primitive, true, a, b};
  if (const auto known = answers_.find(question); known != answers_.end()) return known->second;

  Split ours = a.IsConstant() ? Split{} : SplitOf(a);
  Split theirs = b.IsConstant() ? Split{} : SplitOf(b);
  if (OrderOf(ours) < OrderOf(theirs)) ours = {theirs.atom, a, a, theirs.condition};
  if (OrderOf(theirs) < OrderOf(ours)) theirs = {ours.atom, b, b, ours.condition};
  const Value inside = Bitwise(primitive, ours.inside, theirs.inside);
  const Value outside = Bitwise(primitive, ours.outside, theirs.outside);
  const Value result = Choice({ours.atom, inside, outside, ours.condition});
  return answers_[question] = result;
}

Value Algebra::IsEmpty(Pair mask) {
  if (BitsOf(mask.low).must != 0 || BitsOf(mask.high).must != 0) return Value::Of(0);
  if (mask.IsConstant()) return Value::Of(1);
  std::array<Split, 2> halves = {Split{.inside = mask.low, .outside = mask.low},
                                 Split{.inside = mask.high, .outside = mask.high}};
  const auto condition_of = [&](Value half) { return half.IsConstant() ? 0 : SplitOf(half).condition; };
  const TermId condition = std::max(condition_of(mask.low), condition_of(mask.high));
  if (condition == 0) {
    if (!IsMask(mask.low) && mask.high.Is(0)) return Apply({kEqual}, mask.low);
    return Add({.kind = Term::kNoLanes, .operands = {mask.low, mask.high}, .range = Range::Between(0, 1)});
  }
  for (Split& half : halves) {
    if (condition_of(half.inside) == condition) half = SplitOf(half.inside);
  }
  return Select({condition}, IsEmpty({halves[0].inside, halves[1].inside}),
                IsEmpty({halves[0].outside, halves[1].outside}));
}

// A comparison may be decided in some lanes and not in others.
Value Algebra::HalfBallot(TermId boolean, int half) {
  if (32 * half >= lanes()) return {};
  const Term& term = (*this)[boolean];
  KnownBits bits;
  for (int bit = 0; bit < 32 && term.kind == Term::kStep && IsComparison(term.step.primitive); ++bit) {
    const auto range = [&](Value operand) {
      return (*this)[operand.term].range + Concrete(operand, 32 * half + bit);
    };
    const Range outcomes = Image(term.step, range(term.operands[0]), range(term.operands[1]));
    if (outcomes == Range::Of(0)) bits.may &= ~(1U << bit);
    if (outcomes == Range::Of(1)) bits.must |= 1U << bit;
  }
  const Value atom = Add({.kind = Term::kBallot,
                          .is_mask = true,
                          .tag = static_cast<uint64_t>(half),
                          .operands = {Value{boolean}}});
  return Choice({atom, Value::Of(bits.may), Value::Of(bits.must)});
}

Pair Algebra::Ballot(Value boolean) {
  if (IsUniform(boolean)) {
    const Value all = Difference({}, boolean);
    return {all, lanes() == kMostLanes ? all : Value{}};
  }
  if (boolean.IsConcrete()) {
    uint64_t mask = 0;
    for (int lane = 0; lane < lanes(); ++lane) mask |= uint64_t{Concrete(boolean, lane) != 0} << lane;
    return Pair::Of(mask);
  }
  if (const std::optional<Blended> blend = AsBlend(boolean)) {
    return Bitwise(kOr, Bitwise(kAnd, blend->mask, Ballot(blend->inside)),
                   Bitwise(kAndNot, Ballot(blend->outside), blend->mask));
  }
  const std::optional<TwoValued> two = AsTwoValued(boolean);
  if (!two) return Bitwise(kAndNot, AllLanes(), Ballot(Step({kEqual}, boolean, {})));
  const Pair holds{HalfBallot(two->condition, 0), HalfBallot(two->condition, 1)};
  return two->if_true != 0 ? holds : Bitwise(kAndNot, AllLanes(), holds);
}

Value Algebra::Blend(Pair mask, Value inside, Value outside) {
  if (inside == outside || mask == AllLanes()) return inside;
  if (mask == Pair::Of(0)) return outside;
  if (IsUnset(outside)) return inside;
  if (mask.IsConstant() && inside.term == outside.term) {
    Lanes mixed = ConcreteLanes(outside);
    for (int lane = 0; lane < lanes(); ++lane) {
      if ((mask.constant() >> lane & 1) != 0) mixed[lane] = Concrete(inside, lane);
    }
    return Sum({inside.term}, FromLanes(mixed));
  }
  if (const std::optional<TwoValued> two = AsTwoValued(mask.low);
      two && (lanes() < kMostLanes || mask.high == mask.low)) {
    if (two->if_true == UINT32_MAX && two->if_false == 0) return Select({two->condition}, inside, outside);
    if (two->if_true == 0 && two->if_false == UINT32_MAX) return Select({two->condition}, outside, inside);
  }
  // What the lanes outside held before is all that matters of it.
  outside = Under(Bitwise(kAndNot, AllLanes(), mask), outside);
  const Value common = inside.Concrete();
  const Value a{inside.term};
  const Value b = Difference(outside, common);
  return Sum(common, Add({.kind = Term::kBlend,
                          .is_uniform = false,
                          .operands = {mask.low, mask.high, a, b},
                          .range = RangeOf(a).Hull(RangeOf(b))}));
}

std::optional<Algebra::Blended> Algebra::AsBlend(Value value) {
  const Term& term = (*this)[value.term];
  const bool is_multiple = term.kind == Term::kSum && term.operands[1].term == 0;
  const Term& blend = is_multiple ? (*this)[term.operands[0].term] : term;
  if (blend.kind != Term::kBlend) return std::nullopt;
  const uint32_t factor = is_multiple ? term.operands[0].constant : 1;
  const auto [low, high, inside, outside] = blend.operands;
  return Blended{{low, high}, Sum(value.Concrete(), inside, factor), Sum(value.Concrete(), outside, factor)};
}

Value Algebra::Under(Pair mask, Value value) {
  while (const std::optional<Blended> blend = AsBlend(value)) {
    const Pair common = Bitwise(kAnd, mask, blend->mask);
    if (common == mask || common == Pair::Of(0)) {
      value = common == mask ? blend->inside : blend->outside;
      continue;
    }
    // Among these lanes, the blend may go by a condition that they all share.
    const Value half = mask.low.Is(0) ? common.high : common.low;
    const TermId condition = half.IsConstant() ? 0 : SplitOf(half).condition;
    if (condition == 0) break;
    for (const Value holds : {Value{condition}, Not({condition})}) {
      if (Bitwise(kAnd, mask, Ballot(holds)) == common)
        return Select(holds, Under(mask, blend->inside), Under(mask, blend->outside));
    }
    break;
  }
  return value;
}

}  // namespace wavegate::lds
