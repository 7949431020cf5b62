#include "analyzers/static/cfg/mode.h"

#include <string_view>

#include "analyzers/static/cfg/scalar_operation.h"

namespace wavegate::cfg {

Mode Mode::After(const isa::Instruction& instruction) const {
  Mode after = *this;
  if (!ChangesMode(instruction)) return after;
  const std::string_view name = instruction.mnemonic;
  const int64_t last = instruction.operands.empty() ? 0 : instruction.operands.back().value;
  if (name.starts_with("s_set_gpr_idx_") && name != "s_set_gpr_idx_idx") after.indexed_slots = last & 0xf;
  // The high byte repeats the setting before, for a trap handler.
  if (name == "s_set_vgpr_msb") after.banks = last & 0xff;
  if (name == "s_setreg_imm32_b32") after.expert_scheduling = (last & 3) == 2;
  return after;
}

bool SetsVectorSkip(const isa::Instruction& instruction) {
  return ChangesMode(instruction) && instruction.mnemonic == "s_setvskip";
}

std::optional<bool> ConstantVectorSkip(const isa::Instruction& instruction) {
  const std::optional<ScalarOperation> test = DescribeScalar(instruction);
  if (!test || test->expression.a.IsRegister()) return std::nullopt;
  const Expression& bit = test->expression;
  if (bit.b.IsRegister() && bit.a.constant != 0) return std::nullopt;
  return Evaluate(bit, bit.a.constant, bit.b.constant, false).value != 0;
}

}  // namespace wavegate::cfg
