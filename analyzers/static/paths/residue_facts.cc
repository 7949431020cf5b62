#include "analyzers/static/paths/residue_facts.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace wavegate::paths {
namespace {

using cfg::Expression;
using enum cfg::Primitive;

constexpr uint64_t kLargestStep = 1 << 16;

// Empty unless the instruction works on one register and a constant, which comes second.
std::optional<Expression> WithConstant(const ScalarEffect& effect) {
  if (!effect.operation || effect.operation->saved_exec.count != 0) return std::nullopt;
  Expression expression = effect.operation->expression;
  const bool commutes = expression.primitive == kAdd || expression.primitive == kAnd;
  if (commutes && expression.b.IsRegister()) std::swap(expression.a, expression.b);
  if (expression.dwords != 1 || expression.b.IsRegister()) return std::nullopt;
  return expression;
}

// The low bits in which two numbers agree.
uint32_t CommonLowBits(uint32_t a, uint32_t b) { return ((a ^ b) - 1) & ~(a ^ b); }

}  // namespace

std::vector<ResidueFacts::Difference> ResidueFacts::DifferencesAfter(const Expression& expression,
                                                                     isa::Register destination) const {
  const bool adds =
      expression.primitive == kMove || expression.primitive == kAdd || expression.primitive == kSubtract;
  if (!adds || !expression.a.IsRegister()) return {};
  const uint32_t added = expression.primitive == kSubtract ? -expression.b.constant : expression.b.constant;
  if (expression.a.reg.first != destination)
    return {{destination, expression.a.reg.first, UINT32_MAX, added}};
  std::vector<Difference> moved;
  for (const auto [copy, original, mask, low] : differences_) {
    if (copy == destination) moved.push_back({copy, original, mask, (low + added) & mask});
    if (original == destination) moved.push_back({copy, original, mask, (low - added) & mask});
  }
  return moved;
}

std::optional<ResidueFacts::Residue> ResidueFacts::Find(const cfg::Source& source) const {
  if (!source.IsRegister()) return Residue{0, UINT32_MAX, static_cast<uint32_t>(source.constant), 0};
  const auto found = std::ranges::find(residues_, source.reg.first, &Residue::reg);
  return found == residues_.end() ? std::nullopt : std::optional(*found);
}

std::optional<ResidueFacts::Residue> ResidueFacts::Result(const Expression& expression) const {
  const std::optional<Residue> operand = Find(expression.a);
  if (!operand) return std::nullopt;
  const auto [reg, mask, low, spread] = *operand;
  const auto constant = static_cast<uint32_t>(expression.b.constant);
  const uint32_t shift = constant & 31;
  switch (expression.primitive) {
    case kMove:
      return operand;
    case kAdd:
      return Residue{reg, mask, (low + constant) & mask, spread};
    case kSubtract:
      return Residue{reg, mask, (low - constant) & mask, spread};
    case kAnd:
      if (spread != 0 || (constant & ~mask) != 0) return std::nullopt;
      return Residue{reg, UINT32_MAX, low & constant, 0};
    case kShiftRight:
      if (spread > mask - low || mask >> shift == 0) return std::nullopt;
      return Residue{reg, mask >> shift, low >> shift, ((low + spread) >> shift) - (low >> shift)};
    case kBitSet:
      if ((mask >> shift) == 0 || spread > mask - low || (low + spread) >> shift != low >> shift)
        return std::nullopt;
      return Residue{reg, UINT32_MAX, low >> shift & 1, 0};
    default:
      return std::nullopt;
  }
}

void ResidueFacts::Execute(const ScalarEffect& effect, ScalarFacts& scalars) {
  const std::optional<Expression> expression = WithConstant(effect);
  std::optional<Residue> result = expression ? Result(*expression) : std::nullopt;
  std::vector<Difference> moved;
  if (expression) moved = DifferencesAfter(*expression, effect.operation->destination.first);
  Forget(effect.written);
  differences_.insert(differences_.end(), moved.begin(), moved.end());
  if (expression && expression->primitive == kAdd && expression->a.reg == effect.operation->destination &&
      expression->b.constant - 1 < kLargestStep) {
    for (const Expression& test : scalars.UpperBoundsOf(expression->a.reg)) {
      steps_.push_back({test, static_cast<uint32_t>(expression->b.constant)});
    }
  }
  scalars.Execute(effect);
  if (!result) return;
  const isa::RegisterRange destination = effect.operation->destination;
  if (effect.operation->negated) result->low ^= 1;
  result->reg = destination.first;
  residues_.push_back(*result);
  if (result->mask == UINT32_MAX && result->spread == 0 && expression->a.IsRegister()) {
    scalars.Assume({.a = {destination}}, ValueSet::Of(result->low));
  }
}

void ResidueFacts::Learn(const ScalarFacts& scalars) {
  // A counter's last value tells the low bits of the count that it started from.
  for (const auto [copy, original, mask, low] : differences_) {
    for (const auto& [known, other, added] :
         {std::tuple(original, copy, low), std::tuple(copy, original, -low)}) {
      const std::optional<uint64_t> value = scalars.ValuesOf(isa::RegisterRange{known, 1}).Single();
      if (value && !Find({.reg = {other, 1}})) {
        residues_.push_back({other, mask, static_cast<uint32_t>(*value + added) & mask, 0});
      }
    }
  }
  // A counter that has just reached its limit is less than one step past it.
  for (const auto& [test, size] : steps_) {
    const std::optional<Residue> counter = Find(test.a);
    if (!counter || counter->spread != 0 || size > counter->mask || Find(test.b) ||
        scalars.ValuesOf(test).Single() != 0) {
      continue;
    }
    residues_.push_back(
        {test.b.reg.first, counter->mask, (counter->low - size + 1) & counter->mask, size - 1});
  }
}

void ResidueFacts::Forget(const cfg::ScalarSet& registers) {
  std::erase_if(residues_, [&](const Residue& residue) { return registers[residue.reg]; });
  std::erase_if(differences_,
                [&](const Difference& known) { return registers[known.copy] || registers[known.original]; });
  std::erase_if(steps_, [&](const Step& step) {
    return registers[step.test.a.reg.first] || registers[step.test.b.reg.first];
  });
}

bool ResidueFacts::Join(const ResidueFacts& other) {
  bool changed = 0 != std::erase_if(steps_, [&](const Step& step) {
                   return std::ranges::find(other.steps_, step) == other.steps_.end();
                 });
  for (Residue& ours : residues_) {
    const Residue theirs = other.Find({.reg = {ours.reg, 1}}).value_or(Residue{});
    const uint32_t mask = ours.mask & theirs.mask & CommonLowBits(ours.low, theirs.low);
    const Residue joined{ours.reg, mask, ours.low & mask, std::max(ours.spread, theirs.spread)};
    changed |= std::exchange(ours, joined) != joined;
  }
  std::erase_if(residues_, [](const Residue& residue) { return residue.spread >= residue.mask; });
  for (Difference& ours : differences_) {
    const auto theirs = std::ranges::find_if(other.differences_, [&](const Difference& known) {
      return known.copy == ours.copy && known.original == ours.original;
    });
    const uint32_t mask = theirs == other.differences_.end()
                              ? 0
                              : ours.mask & theirs->mask & CommonLowBits(ours.low, theirs->low);
    changed |= std::exchange(ours.mask, mask) != mask;
    ours.low &= mask;
  }
  std::erase_if(differences_, [](const Difference& known) { return known.mask == 0; });
  return changed;
}

}  // namespace wavegate::paths
