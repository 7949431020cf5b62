#include "analyzers/static/paths/lane_facts.h"

namespace wavegate::paths {
namespace {

using cfg::Primitive;

const ValueSet& Zero() {
  static const ValueSet kZero = ValueSet::Of(0);
  return kZero;
}

ValueSet Either() { return ValueSet::Between(0, 1); }

bool KeepsLanesApart(Primitive primitive) { return primitive == Primitive::kMove || IsBitwise(primitive); }

// One lane's bit of a bitwise expression.
ValueSet BitOf(const cfg::Expression& expression, const ValueSet& a, const ValueSet& b) {
  ValueSet bit;
  for (const uint64_t x : a.Enumerate()) {
    for (const uint64_t y : b.Enumerate()) bit = bit | ValueSet::Of(Evaluate(expression, x, y) & 1);
  }
  return bit;
}

}  // namespace

ValueSet LaneFacts::Group::Bit(const cfg::Source& mask, int dwords) const {
  const bool all_ones = mask.IsRegister() ? ones[mask.reg.first] : mask.constant == cfg::AllOnes(dwords);
  const bool all_zeros = mask.IsRegister() ? zeros[mask.reg.first] : mask.constant == 0;
  return ValueSet::Between(all_ones ? 1 : 0, all_zeros && !all_ones ? 0 : 1);
}

void LaneFacts::Group::Set(isa::RegisterRange mask, const ValueSet& bit) {
  if (mask.count == 0) return;
  ones[mask.first] = bit.Single() == 1;
  zeros[mask.first] = bit.Single() == 0;
}

void LaneFacts::Group::Execute(const ScalarEffect& effect, const cfg::ScalarOperation* operation,
                               int dwords) {
  const Group before = *this;
  const cfg::ScalarSet intact = ~(dwords == 2 ? effect.written | effect.written >> 1 : effect.written);
  ones &= intact;
  zeros &= intact;
  if (operation == nullptr) return;
  const cfg::Expression& expression = operation->expression;
  Set(operation->saved_exec, before.Bit({.reg = operation->destination}, dwords));
  Set(operation->destination,
      BitOf(expression, before.Bit(expression.a, dwords), before.Bit(expression.b, dwords)));
}

void LaneFacts::Execute(const ScalarEffect& effect, isa::RegisterRange exec) {
  const bool is_mask_operation = effect.operation &&
                                 KeepsLanesApart(effect.operation->expression.primitive) &&
                                 effect.operation->destination.count == exec.count;
  const cfg::ScalarOperation* operation = is_mask_operation ? &*effect.operation : nullptr;
  issued_.Execute(effect, operation, exec.count);
  active_.ones.set(isa::kExec);
  active_.Execute(effect, operation, exec.count);
  if (operation != nullptr && operation->destination == exec) {
    ChangeActiveLanes(*operation, effect.written);
  } else if ((effect.written & SetOf(exec)).any()) {
    active_ = {};
  }
  active_.Set(exec, Either());
}

void LaneFacts::ChangeActiveLanes(const cfg::ScalarOperation& operation, const cfg::ScalarSet& written) {
  const cfg::Expression& expression = operation.expression;
  const int dwords = expression.dwords;
  // What was known carries over only if no lane that was off comes on.
  Group inactive;
  inactive.zeros.set(isa::kExec);
  if (BitOf(expression, inactive.Bit(expression.a, dwords), inactive.Bit(expression.b, dwords)) != Zero()) {
    active_ = {};
  }
  // An operand cannot have a bit that would have turned the lane off.
  for (const uint64_t bit : {0, 1}) {
    const ValueSet opposite = ValueSet::Of(1 - bit);
    const Group none;
    if (!written[expression.a.reg.first] &&
        BitOf(expression, ValueSet::Of(bit), none.Bit(expression.b, dwords)) == Zero()) {
      active_.Set(expression.a.reg, opposite);
    }
    if (!written[expression.b.reg.first] &&
        BitOf(expression, none.Bit(expression.a, dwords), ValueSet::Of(bit)) == Zero()) {
      active_.Set(expression.b.reg, opposite);
    }
  }
}

void LaneFacts::MarkIssue() {
  issued_ = active_;
  issued_.ones.set(isa::kExec);
}

bool LaneFacts::Join(const LaneFacts& other) {
  const LaneFacts before = *this;
  active_ = {active_.ones & other.active_.ones, active_.zeros & other.active_.zeros};
  issued_ = {issued_.ones & other.issued_.ones, issued_.zeros & other.issued_.zeros};
  return active_ != before.active_ || issued_ != before.issued_;
}

}  // namespace wavegate::paths
