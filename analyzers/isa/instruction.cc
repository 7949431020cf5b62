#include "analyzers/isa/instruction.h"

#include <algorithm>

namespace wavegate::isa {

bool Instruction::Has(Modifier modifier) const {
  return std::ranges::find(modifiers, modifier, &ModifierValue::modifier) != modifiers.end();
}

int64_t Instruction::Get(Modifier modifier, int64_t otherwise) const {
  const auto* found = std::ranges::find(modifiers, modifier, &ModifierValue::modifier);
  return found == modifiers.end() ? otherwise : found->value;
}

bool Instruction::Reads(RegisterRange range) const {
  return std::ranges::any_of(accesses, [&](const RegisterAccess& access) {
    return access.mode == RegisterAccess::kRead && access.reg.Overlaps(range);
  });
}

bool Instruction::Writes(RegisterRange range) const {
  return std::ranges::any_of(accesses, [&](const RegisterAccess& access) {
    return access.mode != RegisterAccess::kRead && access.reg.Overlaps(range);
  });
}

}  // namespace wavegate::isa
