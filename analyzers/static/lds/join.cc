#include "analyzers/static/lds/join.h"

#include <algorithm>
#include <tuple>

namespace wavegate::lds {
namespace {

using enum isa::Primitive;

// A range of up to this many values may be a set of buffers, so it grows without being widened.
constexpr uint64_t kFewValues = 4;
constexpr size_t kMostSymbolsInAssumptions = 12;
constexpr int kDeepestBlend = 6;

// An invariant that still changes after this many trips has a form that the joins do not recognise as their
// own.
constexpr uint32_t kMostCarefulWidenings = 10;

enum class Widening : uint8_t {
  kNone,
  kSparesAddresses,
  kAll,
  kBlunt,  // What differs becomes a bare symbol, which is sure to stop changing.
};

class Joiner {
 public:
  Joiner(Algebra& algebra, const Slice& slice, const State& ours, const State& theirs, TermId first_own,
         Widening widening)
      : algebra_(algebra),
        slice_(slice),
        ours_(ours),
        theirs_(theirs),
        our_reader_(algebra, ours.assumptions),
        their_reader_(algebra, theirs.assumptions),
        first_own_(first_own),
        widening_(widening) {}

  bool changed() const { return changed_; }

  std::vector<Value> JoinRegisters(const Wave& ours, const Wave& theirs) {
    std::vector<Value> joined = ours.values;
    if (ours.status == Wave::kEnded) return joined;
    const Slot exec = slice_.SlotOf(isa::kExec);
    const bool is_wide = algebra_.lanes() == kMostLanes;
    for (int half = 0; half < (is_wide ? 2 : 1); ++half)
      joined[exec + half] = JoinMasks(ours.values[exec + half], theirs.values[exec + half]);
    const auto exec_of = [&](const std::vector<Value>& values) {
      return Pair{values[exec], is_wide ? values[exec + 1] : Value{}};
    };
    const Execs execs{exec_of(ours.values), exec_of(theirs.values), exec_of(joined)};

    const isa::RegisterSet& live = slice_[ours.at].liveness->live;
    for (size_t slot = 0; slot < joined.size(); ++slot) {
      const Value a = ours.values[slot];
      const Value b = theirs.values[slot];
      const isa::Register reg = slice_.registers()[slot];
      if ((a == b && !IsOwn(a)) || !live.Has(reg) || reg == isa::kExec || reg == isa::kExec + 1) continue;
      widens_ = widening_ >= Widening::kAll || (widening_ == Widening::kSparesAddresses &&
                                                !slice_[ours.at].liveness->decide_addresses.Has(reg));
      joined[slot] = widening_ == Widening::kBlunt ? JoinPlain(a, b)
                     : isa::IsVector(reg)          ? JoinVectors(a, b, execs)
                                                   : JoinScalars(a, b, execs);
    }
    return joined;
  }

  // Those about terms from `first_in_loop` on may be restated in terms of the new symbols.
  Assumptions JoinAssumptions(TermId first_in_loop) {
    Assumptions joined;
    std::vector<std::pair<Value, Range>> restated;
    for (const auto [id, range] : ours_.assumptions) {
      const Term& term = algebra_[id];
      const bool is_comparison = term.kind == Term::kStep && IsComparison(term.step.primitive);
      bool holds = false;
      if (id < first_own_) {
        const Range both = range.Hull(their_reader_.RangeOf({id}));
        holds = range.Contains(both);
        if (holds || (first_own_ == UINT32_MAX && both.size() < term.range.size()))
          joined.push_back({id, holds ? range : both});
        changed_ |= !holds;
      }
      if (!is_comparison || id < first_in_loop) continue;
      const std::optional<Value> comparison = Restate(term, range);
      if (comparison) restated.emplace_back(*comparison, range);
      changed_ |= !comparison && !holds;
    }
    // What only they have assumed may follow from what we have.
    for (const auto [id, range] : widening_ == Widening::kNone ? theirs_.assumptions : Assumptions()) {
      if (range.stride > 1) restated.emplace_back(Value{id}, range.Hull(our_reader_.RangeOf({id})));
    }
    for (const auto& [comparison, range] : restated) Assume(algebra_, comparison, range, joined);
    return joined;
  }

 private:
  struct Execs {
    Pair ours;
    Pair theirs;
    Pair joined;
  };
  // A new symbol, with what it stands for on each side.
  struct Meaning {
    Value symbol;
    Value ours;
    Value theirs;
  };

  bool IsOwn(Value value) const { return value.term >= first_own_; }

  // An invariant covers a state only if each of its own symbols stands for one thing there.
  void Claim(TermId own, bool fits) {
    changed_ |= !fits || std::ranges::count(claimed_, own) != 0;
    claimed_.push_back(own);
  }

  // How many times `whole` holds the first unknown of `part`.
  std::optional<uint32_t> FactorOf(Value whole, Value part) const {
    const auto addends = [&](Value value) {
      const Term& term = algebra_[value.term];
      return term.kind == Term::kSum ? term.operands : std::array<Value, 4>{Value{value.term, 0, 1}};
    };
    const Value first = addends(part)[0];
    const auto once = static_cast<int32_t>(first.constant);
    for (const Value addend : addends(whole)) {
      if (addend.term == first.term && int64_t{static_cast<int32_t>(addend.constant)} % once == 0)
        return int64_t{static_cast<int32_t>(addend.constant)} / once;
    }
    return std::nullopt;
  }

  // A value that is the same multiple of a new symbol on both sides stays that multiple. So "tile * n + lane"
  // and "tile" still cancel after a join.
  std::optional<Value> InStepWithSymbol(Value ours, Value theirs) {
    if (ours.IsConcrete() && theirs.IsConcrete()) return std::nullopt;
    for (const Meaning& meaning : meanings_) {
      const bool by_ours = !meaning.ours.IsConcrete();
      if (!by_ours && meaning.theirs.IsConcrete()) continue;
      const std::optional<uint32_t> factor =
          by_ours ? FactorOf(ours, meaning.ours) : FactorOf(theirs, meaning.theirs);
      if (!factor) continue;
      const Value rest = algebra_.Sum(ours, meaning.ours, 0 - *factor);
      if (!IsOwn(rest) && rest == algebra_.Sum(theirs, meaning.theirs, 0 - *factor))
        return algebra_.Sum(rest, meaning.symbol, *factor);
    }
    return std::nullopt;
  }

  Value JoinPlain(Value a, Value b) {
    if (a == b && !IsOwn(a)) return a;
    const Value ours{a.term};
    const Value theirs = algebra_.Difference(b, a.Concrete());
    const auto [found, is_new] = symbols_.try_emplace(std::pair(ours, theirs));
    if (!is_new) return algebra_.Sum(found->second, a.Concrete());

    if (const std::optional<Value> related = InStepWithSymbol(ours, theirs))
      return algebra_.Sum(found->second = *related, a.Concrete());

    const Term& before = algebra_[a.term];
    const Range incoming = their_reader_.RangeOf(theirs);
    const bool is_uniform = before.is_uniform && algebra_.IsUniform(theirs);
    const uint8_t origins = before.origins | algebra_[theirs.term].origins;
    Range range = (IsOwn(a) ? before.range : our_reader_.RangeOf(ours)).Hull(incoming);
    if (IsOwn(a) && before.kind == Term::kSymbol) {
      const bool fits = before.range.Contains(incoming);
      Claim(a.term, fits && is_uniform == before.is_uniform && origins == before.origins);
      range = fits ? before.range : range.size() <= kFewValues && !widens_ ? range : range.Widened();
    } else {
      if (widens_) range = range.Widened();
      changed_ = true;
    }
    const Value symbol = algebra_.NewSymbol(is_uniform, range, origins);
    found->second = symbol;
    if (is_uniform) meanings_.push_back({symbol, ours, theirs});
    return algebra_.Sum(symbol, a.Concrete());
  }

  // The mask without the symbol of an earlier join, or else joins would pile their symbols up.
  Value BoundOf(Value mask) {
    if (!algebra_.IsMask(mask) || algebra_[mask.term].kind != Term::kChoice) return mask;
    const Algebra::Split split = algebra_.SplitOf(mask);
    const bool is_symbol = algebra_[split.atom.term].kind == Term::kSymbol;
    return is_symbol ? algebra_.Bitwise(kOr, split.inside, split.outside) : mask;
  }

  // The result lies between the lanes that both surely have and a mask that holds both.
  Value JoinMasks(Value a, Value b) {
    if (a == b && !IsOwn(a)) return a;
    const auto [found, is_new] = masks_.try_emplace(std::pair(a, b));
    if (!is_new) return found->second;
    Value most = algebra_.Bitwise(kOr, BoundOf(a), BoundOf(b));
    const Value least = Value::Of(algebra_.BitsOf(a).must & algebra_.BitsOf(b).must);
    uint8_t origins = algebra_[b.term].origins | algebra_[a.term].origins;
    if (const std::optional<Algebra::Split> own = OwnMask(a)) {
      const bool is_held = algebra_.IsSubset(b, own->inside);
      Claim(own->atom.term, is_held && algebra_.IsSubset(own->outside, b));
      most = is_held ? own->inside : Value::Of(algebra_.BitsOf(a).may | algebra_.BitsOf(b).may);
    } else {
      changed_ = true;
      if (first_own_ != UINT32_MAX && IsOwn(a)) most = Value::Of(algebra_.BitsOf(most).may);
    }
    const Value symbol = algebra_.Add({.is_mask = true, .origins = origins});
    if (widening_ == Widening::kBlunt) return found->second = symbol;
    return found->second = algebra_.Bitwise(kOr, algebra_.Bitwise(kAnd, symbol, most), least);
  }

  std::optional<Algebra::Split> OwnMask(Value mask) {
    if (!IsOwn(mask) || !algebra_.IsMask(mask)) return std::nullopt;
    const Algebra::Split split = algebra_.SplitOf(mask);
    const bool is_own_symbol = IsOwn(split.atom) && algebra_[split.atom.term].kind == Term::kSymbol;
    return is_own_symbol && !IsOwn(split.inside) && !IsOwn(split.outside) ? std::optional(split)
                                                                          : std::nullopt;
  }

  Value JoinScalars(Value a, Value b, const Execs& execs) {
    const auto is_mask = [&](Value value) { return algebra_[value.term].is_mask && value.constant == 0; };
    if (!is_mask(a) && !is_mask(b)) return JoinPlain(a, b);
    // A loop keeps the lanes that have left it in a mask, which together with EXEC is always the same.
    for (const auto half : {&Pair::low, &Pair::high}) {
      const Value all = algebra_.Bitwise(kOr, a, execs.ours.*half);
      const auto is_rest = [&](Value mask, Value exec) {
        return algebra_.Bitwise(kAndNot, all, exec) == mask && algebra_.IsSubset(exec, all);
      };
      if (!IsOwn(all) && is_rest(a, execs.ours.*half) && is_rest(b, execs.theirs.*half))
        return algebra_.Bitwise(kAndNot, all, execs.joined.*half);
    }
    return JoinMasks(a, b);
  }

  // The same in the lanes of `mask`, with nothing left of what only other lanes hold.
  Value Restricted(Pair mask, Value value, int depth = 0) {
    value = algebra_.Under(mask, value);
    const std::optional<Algebra::Blended> blend = algebra_.AsBlend(value);
    if (!blend || depth == kDeepestBlend) return value;
    return algebra_.Blend(
        blend->mask, blend->inside,
        Restricted(algebra_.Bitwise(kAndNot, mask, blend->mask), blend->outside, depth + 1));
  }

  // Lanes that an enclosing "if" has switched off hold something unrelated, so they are joined apart.
  Value JoinVectors(Value a, Value b, const Execs& execs, int layer = 0) {
    if (widening_ == Widening::kNone && (algebra_.IsUnset(a) || algebra_.IsUnset(b))) {
      changed_ = true;
      return algebra_.IsUnset(a) ? b : a;
    }
    std::optional<Algebra::Blended> oldest = algebra_.AsBlend(a);
    if (!oldest || !algebra_.AsBlend(b) || layer == kDeepestBlend) return JoinByExec(a, b, execs);
    for (int depth = 0; depth < kDeepestBlend && algebra_.AsBlend(oldest->outside); ++depth)
      oldest = algebra_.AsBlend(oldest->outside);
    const Pair rest = algebra_.Bitwise(kAndNot, algebra_.AllLanes(), oldest->mask);
    const Value unrelated = algebra_.Under(rest, a);
    if (unrelated != algebra_.Under(rest, b) || IsOwn(unrelated) || IsOwn(oldest->mask.low) ||
        IsOwn(oldest->mask.high))
      return JoinByExec(a, b, execs);
    return algebra_.Blend(
        oldest->mask, JoinVectors(Restricted(oldest->mask, a), Restricted(oldest->mask, b), execs, layer + 1),
        unrelated);
  }

  Value JoinByExec(Value a, Value b, const Execs& execs) {
    if (!algebra_.AsBlend(a) && !algebra_.AsBlend(b)) return JoinPlain(a, b);
    // Where one side has no lane, the other's value serves for both.
    const auto part = [&](Pair our_lanes, Pair their_lanes) {
      const bool have_none = our_reader_.RangeOf(algebra_.IsEmpty(our_lanes)) == Range::Of(1);
      const bool they_have_none = their_reader_.RangeOf(algebra_.IsEmpty(their_lanes)) == Range::Of(1);
      const Value ours = algebra_.Under(our_lanes, a);
      const Value theirs = algebra_.Under(their_lanes, b);
      changed_ |= have_none && !they_have_none;
      return JoinPlain(have_none && !they_have_none ? theirs : ours, they_have_none ? ours : theirs);
    };
    const auto others = [&](Pair mask) { return algebra_.Bitwise(kAndNot, algebra_.AllLanes(), mask); };
    if (execs.joined == algebra_.AllLanes()) return JoinPlain(a, b);
    const Value active = part(execs.ours, execs.theirs);
    return algebra_.Blend(execs.joined, active, part(others(execs.ours), others(execs.theirs)));
  }

  // A comparison of a new symbol that has this outcome on both sides, as a loop's test has on every trip.
  std::optional<Value> Restate(const Term& comparison, Range outcome) {
    for (const Meaning& meaning :
         std::span(meanings_).first(std::min(meanings_.size(), kMostSymbolsInAssumptions))) {
      for (const auto& [side, factor] : {std::pair(0, 1U), std::pair(1, 1U), std::pair(0, UINT32_MAX)}) {
        const auto with = [&](Value meant) {
          std::array operands = {comparison.operands[0], comparison.operands[1]};
          operands[side] = algebra_.Sum(operands[side], algebra_.Difference(meant, meaning.ours), factor);
          return algebra_.Apply(comparison.step, operands[0], operands[1]);
        };
        const Value theirs = with(meaning.theirs);
        const bool is_assumed =
            std::ranges::binary_search(theirs_.assumptions, theirs.term, {}, &Assumption::term);
        if (!is_assumed || their_reader_.RangeOf(theirs) != outcome) continue;
        // A symbol that is being replaced must not be left in it.
        const Value without = with({});
        if (without.IsConcrete() || std::ranges::none_of(algebra_[without.term].operands,
                                                         [&](Value operand) { return MentionsOwn(operand); }))
          return with(meaning.symbol);
      }
    }
    return std::nullopt;
  }

  bool MentionsOwn(Value value) const {
    const Term& term = algebra_[value.term];
    if (term.kind != Term::kSum) return IsOwn(value);
    return std::ranges::any_of(term.operands, [&](Value addend) { return IsOwn(addend); });
  }

  Algebra& algebra_;
  const Slice& slice_;
  const State& ours_;
  const State& theirs_;
  Reader our_reader_;
  Reader their_reader_;
  const TermId first_own_;
  const Widening widening_;
  bool changed_ = false;
  bool widens_ = false;  // Whether the register that is being joined loses its bounds at once.
  absl::flat_hash_map<std::pair<Value, Value>, Value> symbols_;
  absl::flat_hash_map<std::pair<Value, Value>, Value> masks_;
  std::vector<Meaning> meanings_;
  std::vector<TermId> claimed_;
};

// Returns whether `into` did not cover `from`.
bool JoinInto(Algebra& algebra, const Slice& slice, State& into, const State& from, TermId first_own,
              TermId first_in_loop, Widening widening) {
  Joiner joiner(algebra, slice, into, from, first_own, widening);
  std::vector<std::vector<Value>> values;
  values.reserve(into.waves.size());
  bool has_more_accesses = false;
  for (size_t wave = 0; wave < into.waves.size(); ++wave) {
    values.push_back(joiner.JoinRegisters(into.waves[wave], from.waves[wave]));
    has_more_accesses |= into.waves[wave].accesses.Join(from.waves[wave].accesses);
  }
  Assumptions assumptions = joiner.JoinAssumptions(first_in_loop);
  if (!joiner.changed() && !has_more_accesses) return false;
  for (size_t wave = 0; wave < into.waves.size(); ++wave) into.waves[wave].values = std::move(values[wave]);
  into.assumptions = std::move(assumptions);
  return true;
}

}  // namespace

void Join(Algebra& algebra, const Slice& slice, State& into, const State& from) {
  JoinInto(algebra, slice, into, from, UINT32_MAX, UINT32_MAX, Widening::kNone);
}

bool Widen(Algebra& algebra, const Slice& slice, TermId first_in_loop, Invariant& invariant,
           const State& from) {
  const TermId first_new = algebra.size();
  const Widening widening = invariant.widenings > kMostCarefulWidenings ? Widening::kBlunt
                            : invariant.is_patient                      ? Widening::kSparesAddresses
                                                                        : Widening::kAll;
  if (!JoinInto(algebra, slice, invariant.state, from, invariant.first_own, first_in_loop, widening))
    return false;
  invariant.first_own = first_new;
  ++invariant.widenings;
  return true;
}

}  // namespace wavegate::lds
