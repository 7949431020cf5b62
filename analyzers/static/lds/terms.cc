#include "analyzers/static/lds/terms.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <tuple>

#include "absl/hash/hash.h"

namespace wavegate::lds {
namespace {

std::string_view BytesOf(const Lanes& lanes) {
  return {reinterpret_cast<const char*>(lanes.data()), sizeof lanes};
}

Range RangeOfLanes(const Lanes& lanes) {
  int32_t least = 0;
  int32_t most = 0;
  for (const uint32_t value : lanes) {
    least = std::min(least, static_cast<int32_t>(value));
    most = std::max(most, static_cast<int32_t>(value));
  }
  uint32_t stride = 0;
  for (const uint32_t value : lanes) {
    if (stride != 1) stride = std::gcd(stride, value - least);
  }
  return {static_cast<uint32_t>(least), static_cast<uint32_t>(most) - least, stride};
}

}  // namespace

size_t Terms::Hash::operator()(TermId id) const {
  const Term& term = (*terms)[id];
  return absl::HashOf(term.tag ^ uint64_t{term.kind} << 56 ^ static_cast<uint64_t>(term.step.primitive) << 48,
                      term.operands);
}

bool Terms::Same::operator()(TermId a, TermId b) const {
  const auto key = [&](TermId id) {
    const Term& term = (*terms)[id];
    return std::tie(term.kind, term.step, term.tag, term.operands);
  };
  return key(a) == key(b);
}

Terms::Terms(int lanes) : lanes_(lanes), term_ids_(0, Hash{this}, Same{this}) {
  terms_.push_back({.range = Range::Of(0), .bits = {0, 0}});
  patterns_.push_back({.lanes = {}, .range = Range::Of(0)});
  pattern_ids_[BytesOf(patterns_[0].lanes)] = 0;
}

Value Terms::Add(Term term) {
  CountVisit();
  term.range = term.range.Within(Range::WithBits(term.bits)).value_or(term.range);
  term.bits = term.bits.With(term.range.Bits());
  if (term.bits.unknown() == 0) return Value::Of(term.bits.must);
  const bool summarises_lanes = term.kind == Term::kBallot;
  for (const Value operand : term.operands) {
    term.origins |= terms_[operand.term].origins;
    term.unknowns |= terms_[operand.term].unknowns;
    if (!summarises_lanes) term.is_uniform &= IsUniform(operand);
  }
  if (term.IsUnknown()) {
    term.unknowns = uint64_t{1} << size() % 64;
    if (!term.is_uniform) term.origins |= Term::kLaneData;
  }
  terms_.push_back(term);
  if (term.kind == Term::kSymbol) return {size() - 1};
  const auto [found, is_new] = term_ids_.insert(size() - 1);
  if (!is_new) terms_.pop_back();
  return {*found};
}

Value Terms::NewSymbol(bool is_uniform, Range range, uint8_t origins) {
  return Add({.is_uniform = is_uniform, .origins = origins, .range = range});
}

Value Terms::FromLanes(const Lanes& lanes) {
  Lanes relative{};
  for (int lane = 0; lane < lanes_; ++lane) relative[lane] = lanes[lane] - lanes[0];
  auto found = pattern_ids_.find(BytesOf(relative));
  if (found == pattern_ids_.end()) {
    patterns_.push_back({relative, RangeOfLanes(relative)});
    found = pattern_ids_.emplace(BytesOf(patterns_.back().lanes), patterns_.size() - 1).first;
  }
  return {0, found->second, lanes[0]};
}

Lanes Terms::ConcreteLanes(Value value) const {
  Lanes lanes = patterns_[value.pattern].lanes;
  for (uint32_t& lane : lanes) lane += value.constant;
  return lanes;
}

PatternId Terms::Combine(PatternId a, PatternId b, uint32_t factor) {
  if (b == 0 || factor == 0) return a;
  if (a == 0 && factor == 1) return b;
  const auto [found, is_new] = combinations_.try_emplace(std::array{a, b, factor});
  if (is_new) {
    Lanes sum = patterns_[a].lanes;
    for (int lane = 0; lane < kMostLanes; ++lane) sum[lane] += factor * patterns_[b].lanes[lane];
    found->second = FromLanes(sum).pattern;
  }
  return found->second;
}

Range Terms::RangeOf(Value value) const {
  const Range& unknown = terms_[value.term].range;
  return value.pattern == 0 ? unknown + value.constant : unknown + RangeOfConcrete(value);
}

KnownBits Terms::BitsOf(Value value) const {
  KnownBits concrete{value.constant, value.constant};
  for (int lane = 1; value.pattern != 0 && lane < lanes_; ++lane) {
    concrete.may |= Concrete(value, lane);
    concrete.must &= Concrete(value, lane);
  }
  // With no bit in common, nothing carries.
  const KnownBits unknown = terms_[value.term].bits;
  if ((unknown.may & concrete.may) == 0) return {unknown.may | concrete.may, unknown.must | concrete.must};
  return RangeOf(value).Bits();
}

}  // namespace wavegate::lds
