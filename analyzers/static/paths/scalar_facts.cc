#include "analyzers/static/paths/scalar_facts.h"

#include <algorithm>
#include <utility>

namespace wavegate::paths {
namespace {

using cfg::Expression;
using cfg::ScalarSet;
using isa::RegisterRange;
using enum cfg::Primitive;

constexpr RegisterRange kScc{isa::kScc, 1};
constexpr size_t kMostConstraints = 96;
// Widening gives up on values from here on. Pipelined loops treat only their last few trips specially.
constexpr uint64_t kFirstLargeValue = 8;
// How far apart the constants may be that two paths have added to one definition.
constexpr int64_t kWidestAddition = 2;

Expression Itself(RegisterRange range) {
  return {.dwords = static_cast<uint8_t>(range.count), .a = {.reg = range}};
}

RegisterRange Half(RegisterRange pair, int half) {
  return {static_cast<isa::Register>(pair.first + half), 1};
}

bool Mentions(RegisterRange range, const ScalarSet& registers) {
  return range.count != 0 && (registers[range.first] || registers[range.end() - 1]);
}

bool Mentions(const Expression& term, const ScalarSet& registers) {
  return Mentions(term.a.reg, registers) || Mentions(term.b.reg, registers);
}

ValueSet AnyValue(const Expression& term) {
  const bool is_boolean = IsComparison(term.primitive) || term == Itself(kScc);
  return is_boolean ? ValueSet::Between(0, 1) : ValueSet::Everything(term.dwords);
}

bool Contains(const ValueSet& values, uint64_t value) { return !(values & ValueSet::Of(value)).empty(); }

ValueSet PlusAny(const ValueSet& values, int64_t least, int64_t most) {
  if (least == 0 && most == 0) return values;
  ValueSet sums;
  for (int64_t added = least; added <= most; ++added) sums = sums | values.Shifted(added, 1);
  return sums;
}

}  // namespace

ScalarSet SetOf(RegisterRange range) {
  ScalarSet set;
  for (int reg = range.first; reg < std::min<int>(range.end(), isa::kScalarRegisters); ++reg) set.set(reg);
  return set;
}

const ScalarFacts::Definition* ScalarFacts::DefinitionOf(RegisterRange range) const {
  const auto found = std::ranges::find(definitions_, range, &Definition::reg);
  return found == definitions_.end() ? nullptr : &*found;
}

ValueSet ScalarFacts::Constrained(const Expression& term, ValueSet values) const {
  const auto found = std::ranges::find(constraints_, term, &Constraint::term);
  return found == constraints_.end() ? std::move(values) : values & found->values;
}

ValueSet ScalarFacts::ValuesOf(const cfg::Source& source, int depth) const {
  if (!source.IsRegister()) return ValueSet::Of(source.constant);
  const Expression term = Itself(source.reg);
  ValueSet values = Constrained(term, AnyValue(term));
  if (source.reg.count == 2) {
    const auto low = ValuesOf(cfg::Source{.reg = Half(source.reg, 0)}, 0).Single();
    const auto high = ValuesOf(cfg::Source{.reg = Half(source.reg, 1)}, 0).Single();
    if (low && high) values = values & ValueSet::Of(*high << 32 | *low);
  }
  const Definition* definition = depth > 0 ? DefinitionOf(source.reg) : nullptr;
  return definition == nullptr ? values : values & ValuesOf(*definition, depth - 1);
}

ValueSet ScalarFacts::ValuesOf(const Expression& term, int depth) const {
  if (term.primitive == kMove) return ValuesOf(term.a, depth);
  return Constrained(term, Image(term, ValuesOf(term.a, depth), ValuesOf(term.b, depth)));
}

ValueSet ScalarFacts::ValuesOf(const Definition& definition, int depth) const {
  ValueSet values = ValuesOf(definition.term, depth);
  if (!IsComparison(definition.term.primitive))
    return PlusAny(values, definition.least_added, definition.most_added);
  return (Contains(values, 1) ? ValueSet::Of(definition.if_true) : ValueSet()) |
         (Contains(values, 0) ? ValueSet::Of(definition.if_false) : ValueSet());
}

std::vector<Expression> ScalarFacts::UpperBoundsOf(RegisterRange counter) const {
  std::vector<Expression> bounds;
  for (const auto& [term, values] : constraints_) {
    const bool compares = term.primitive == kLess && term.a.reg == counter && term.b.IsRegister();
    if (compares && term.b.reg != counter && values.Single() == 1) bounds.push_back(term);
  }
  return bounds;
}

void ScalarFacts::Constrain(const Expression& term, const ValueSet& values) {
  if (values == AnyValue(term)) return;
  const auto found = std::ranges::find(constraints_, term, &Constraint::term);
  if (found != constraints_.end()) {
    found->values = values;
    return;
  }
  if (constraints_.size() == kMostConstraints) constraints_.erase(constraints_.begin());
  constraints_.push_back({term, values});
}

void ScalarFacts::Constrain(RegisterRange range, const ValueSet& values) {
  const std::optional<uint64_t> constant = values.Single();
  if (range.count != 2 || !constant) return Constrain(Itself(range), values);
  Constrain(Itself(Half(range, 0)), ValueSet::Of(*constant & UINT32_MAX));
  Constrain(Itself(Half(range, 1)), ValueSet::Of(*constant >> 32));
}

bool ScalarFacts::Assume(RegisterRange range, const ValueSet& values, int depth) {
  const ValueSet narrowed = ValuesOf(cfg::Source{.reg = range}, depth) & values;
  if (narrowed.empty()) return false;
  Constrain(range, narrowed);
  const Definition* definition = depth > 0 ? DefinitionOf(range) : nullptr;
  if (definition == nullptr) return true;
  if (!IsComparison(definition->term.primitive)) {
    return Assume(definition->term, PlusAny(narrowed, -definition->most_added, -definition->least_added),
                  depth - 1);
  }
  const ValueSet outcomes = ValueSet::Between(Contains(narrowed, definition->if_false) ? 0 : 1,
                                              Contains(narrowed, definition->if_true) ? 1 : 0);
  return Assume(definition->term, outcomes, depth - 1);
}

bool ScalarFacts::Assume(const Expression& term, const ValueSet& values, int depth) {
  if (term.primitive == kMove && term.a.IsRegister()) return Assume(term.a.reg, values, depth);
  const ValueSet a = ValuesOf(term.a, depth);
  const ValueSet b = ValuesOf(term.b, depth);
  const ValueSet narrowed = Constrained(term, Image(term, a, b)) & values;
  if (narrowed.empty()) return false;
  const ValueSet new_a = Preimage(term, Side::kA, a, b, narrowed);
  const ValueSet new_b = Preimage(term, Side::kB, a, b, narrowed);
  // The term needs a constraint of its own only where its operands do not tell the same. A loop's
  // test keeps one anyway, since its counter is a constant on the first trip alone.
  const bool orders_registers = term.primitive == kLess && term.a.IsRegister() && term.b.IsRegister();
  if (orders_registers || Image(term, new_a, new_b) != narrowed) Constrain(term, narrowed);
  return (!term.a.IsRegister() || new_a == a || Assume(term.a.reg, new_a, depth)) &&
         (!term.b.IsRegister() || new_b == b || Assume(term.b.reg, new_b, depth));
}

// Empty unless the operation adds a constant to a register that has a definition.
std::optional<ScalarFacts::Definition> ScalarFacts::DefineStep(const cfg::ScalarOperation& operation) const {
  const Expression& step = operation.expression;
  const bool is_step = (step.primitive == kAdd || step.primitive == kSubtract) && step.dwords == 1 &&
                       step.a.reg == operation.destination && !step.b.IsRegister();
  const Definition* known = is_step ? DefinitionOf(operation.destination) : nullptr;
  if (known == nullptr || IsComparison(known->term.primitive)) return std::nullopt;
  const int64_t added = int64_t{static_cast<int32_t>(step.b.constant)} * (step.primitive == kAdd ? 1 : -1);
  Definition stepped = *known;
  stepped.least_added += added;
  stepped.most_added += added;
  return stepped;
}

ScalarFacts::Definition ScalarFacts::Define(const cfg::ScalarOperation& operation) const {
  const Expression& expression = operation.expression;
  Definition definition{operation.destination, expression};
  if (operation.negated) std::swap(definition.if_true, definition.if_false);
  if (expression.primitive != kSelect) return definition;

  if (const auto scc = ValuesOf(kScc).Single()) {
    definition.term = {.dwords = expression.dwords, .a = *scc != 0 ? expression.a : expression.b};
  } else if (!expression.a.IsRegister() && !expression.b.IsRegister()) {
    // A saved condition outlives SCC, so it is tied to the comparison behind SCC.
    const Definition* known = DefinitionOf(kScc);
    const Definition test =
        known != nullptr ? *known : Definition{kScc, {.primitive = kEqual, .a = {.reg = kScc}}, 0, 1};
    definition.term = test.term;
    definition.if_true = test.if_true != 0 ? expression.a.constant : expression.b.constant;
    definition.if_false = test.if_true != 0 ? expression.b.constant : expression.a.constant;
  }
  return definition;
}

// SCC is stated in terms of the result, since the operands may be gone.
void ScalarFacts::DefineScc(const cfg::ScalarOperation& operation) {
  const Expression& expression = operation.expression;
  const cfg::Source result{.reg = operation.destination};
  const cfg::Source constant = expression.b;
  if (operation.scc == cfg::ScalarOperation::kNonzero) {
    definitions_.push_back({kScc, {.primitive = kEqual, .dwords = expression.dwords, .a = result}, 0, 1});
  } else if (operation.scc != cfg::ScalarOperation::kCarry || constant.IsRegister()) {
    return;
  } else if (expression.primitive == kAdd) {
    definitions_.push_back({kScc, {.primitive = kLess, .a = result, .b = constant}});
  } else if (expression.primitive == kSubtract) {
    const cfg::Source largest_without_borrow{.constant = UINT32_MAX - constant.constant};
    definitions_.push_back({kScc, {.primitive = kLess, .a = largest_without_borrow, .b = result}});
  }
}

void ScalarFacts::Execute(const ScalarEffect& effect) {
  if (!effect.operation) {
    Forget(effect.written);
    if (effect.bounded.count != 0) Constrain(effect.bounded, ValueSet::Between(0, effect.most));
    return;
  }
  const cfg::ScalarOperation& operation = *effect.operation;
  Definition definition = Define(operation);
  const ValueSet values = ValuesOf(definition, kDepth);
  definition = DefineStep(operation).value_or(definition);
  const bool saves_exec = operation.saved_exec.count != 0;
  const ValueSet old_exec = saves_exec ? ValuesOf(operation.destination) : ValueSet();

  Forget(effect.written);
  if (saves_exec) Constrain(operation.saved_exec, old_exec);
  Constrain(definition.reg, values);
  if (!definition.term.ReadsScc() && !values.Single() && !Mentions(definition.term, effect.written)) {
    definitions_.push_back(definition);
  }
  if (effect.written[isa::kScc] && definition.reg != kScc) DefineScc(operation);
}

void ScalarFacts::Forget(const ScalarSet& registers) {
  // A register that outlives its definition keeps what the definition told of it.
  for (const Definition& definition : definitions_) {
    if (Mentions(definition.term, registers) && !Mentions(definition.reg, registers)) {
      Constrain(definition.reg, ValuesOf(definition.reg));
    }
  }
  std::erase_if(definitions_, [&](const Definition& definition) {
    return Mentions(definition.reg, registers) || Mentions(definition.term, registers);
  });
  std::erase_if(constraints_, [&](const Constraint& known) { return Mentions(known.term, registers); });
}

bool ScalarFacts::JoinDefinitions(const ScalarFacts& other, bool widen) {
  bool changed = false;
  std::vector<Definition> shared;
  for (const Definition& ours : definitions_) {
    const Definition* theirs = other.DefinitionOf(ours.reg);
    if (theirs == nullptr || theirs->term != ours.term || theirs->if_true != ours.if_true ||
        theirs->if_false != ours.if_false) {
      changed = true;
      continue;
    }
    Definition joined = ours;
    joined.least_added = std::min(ours.least_added, theirs->least_added);
    joined.most_added = std::max(ours.most_added, theirs->most_added);
    changed |= joined != ours;
    if (joined == ours || (!widen && joined.most_added - joined.least_added <= kWidestAddition))
      shared.push_back(joined);
  }
  definitions_ = std::move(shared);
  return changed;
}

bool ScalarFacts::Join(const ScalarFacts& other, bool widen) {
  bool changed = JoinDefinitions(other, widen);
  for (auto& [term, values] : constraints_) {
    const ValueSet joined = values | other.ValuesOf(term, kDepth);
    if (joined == values) continue;
    changed = true;
    values = widen ? joined | (AnyValue(term) & ValueSet::Between(kFirstLargeValue, UINT64_MAX)) : joined;
  }
  std::erase_if(constraints_, [](const Constraint& known) { return known.values == AnyValue(known.term); });
  return changed;
}

}  // namespace wavegate::paths
