#include "analyzers/cfg/mode.h"

#include <string_view>

#include "analyzers/cfg/scalar_operation.h"

namespace wavegate::cfg {
namespace {

// s_setreg names a field as id, offset and width in bits 5:0, 10:6 and 15:11.
bool SetsSchedulingMode(const isa::Instruction& instruction) {
  constexpr int kSchedulingMode = 26;
  constexpr int kIdAndOffset = 0x7ff;
  return instruction.mnemonic == "s_setreg_imm32_b32" && instruction.operands.size() == 2 &&
         (instruction.operands[0].value & kIdAndOffset) == kSchedulingMode;
}

}  // namespace

Mode Mode::After(const isa::Instruction& instruction) const {
  Mode after = *this;
  if (!ChangesMode(instruction)) return after;
  const std::string_view name = instruction.mnemonic;
  const int64_t last = instruction.operands.empty() ? 0 : instruction.operands.back().value;
  if (name.starts_with("s_set_gpr_idx_")) after.indexed_slots = last & 0xf;
  // The high byte repeats the setting before, for a trap handler.
  if (name == "s_set_vgpr_msb") after.banks = last & 0xff;
  if (SetsSchedulingMode(instruction)) after.expert_scheduling = (last & 3) == 2;
  return after;
}

bool ChangesMode(const isa::Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  if (instruction.family != isa::Family::kScalarAlu || !name.starts_with("s_set")) return false;
  return name == "s_set_gpr_idx_on" || name == "s_set_gpr_idx_off" || name == "s_set_gpr_idx_mode" ||
         name == "s_set_vgpr_msb" || SetsVectorSkip(instruction) || SetsSchedulingMode(instruction);
}

bool SetsVectorSkip(const isa::Instruction& instruction) { return instruction.mnemonic == "s_setvskip"; }

std::optional<bool> ConstantVectorSkip(const isa::Instruction& instruction) {
  const std::optional<ScalarOperation> test = DescribeScalar(instruction);
  if (!test || test->expression.a.IsRegister()) return std::nullopt;
  const Expression& bit = test->expression;
  if (bit.b.IsRegister() && bit.a.constant != 0) return std::nullopt;
  return Evaluate(bit, bit.a.constant, bit.b.constant, false).value != 0;
}

}  // namespace wavegate::cfg
