#include "analyzers/isa/integer_instruction.h"

#include <algorithm>

#include "analyzers/isa/constants.h"

namespace wavegate::isa {
namespace {

using Node = Formula::Node;

bool WorksOnWholeRegisters(const Instruction& instruction) {
  if (instruction.family == Family::kScalarAlu) return true;
  const AluForm& form = instruction.operation->alu;
  const auto is_changed = [](const Operand& operand) { return operand.neg || operand.abs || operand.sext; };
  return instruction.family == Family::kVectorAlu && form.packing == AluForm::kWhole &&
         BitsOf(form.result) >= 32 && BitsOf(form.sources) >= 32 && instruction.encoding < Encoding::kSdwa &&
         instruction.modifiers.size() == (instruction.Has(Modifier::kBitop3) ? 1 : 0) &&
         std::ranges::none_of(instruction.operands, is_changed);
}

RegisterRange RegisterAt(const Instruction& instruction, int position) {
  return position >= 0 && instruction.operands[position].IsRegister() ? instruction.operands[position].reg
                                                                      : RegisterRange{};
}

// VCC, as wide as the wave, where the instruction reads it without listing it.
RegisterRange ImplicitMask(const Instruction& instruction) {
  const auto* access =
      std::ranges::find(instruction.accesses, kVcc, [](const RegisterAccess& one) { return one.reg.first; });
  return access == instruction.accesses.end() ? RegisterRange{} : access->reg;
}

}  // namespace

std::optional<Source> SourceOf(const Operand& operand, TypedPrimitive type) {
  if (operand.IsRegister()) return Source{.reg = operand.reg};
  const ElementType wide = type.is_signed ? ElementType::kI64 : ElementType::kU64;
  const std::optional<uint64_t> bits = ConstantBits(operand, type.dwords == 1 ? ElementType::kU32 : wide);
  return bits ? std::optional(Source{.constant = *bits & AllOnes(type.dwords)}) : std::nullopt;
}

std::optional<IntegerInstruction> DescribeInteger(const Instruction& instruction) {
  const AluForm& form = instruction.operation->alu;
  if (form.formula == nullptr || instruction.indexed_slots != 0 || !WorksOnWholeRegisters(instruction)) {
    return std::nullopt;
  }
  const Formula& formula = *form.formula;
  const bool is_scalar = instruction.family == Family::kScalarAlu;
  IntegerInstruction described{.formula = &formula};
  size_t position = instruction.destinations;
  for (const Node& parameter : std::span(formula.nodes).first(formula.parameters)) {
    std::optional<Source> source;
    if (parameter.kind == Node::kOld) {
      if (position > 0) source = SourceOf(instruction.operands[0], parameter.step);
    } else if (parameter.kind == Node::kLaneNumber || parameter.kind == Node::kImmediate) {
      source = {.constant = static_cast<uint64_t>(instruction.Get(Modifier::kBitop3))};
    } else if (parameter.kind == Node::kFlag && is_scalar) {
      source = {.reg = {kScc, 1}};
    } else if (position < instruction.operands.size()) {
      source = SourceOf(instruction.operands[position++],
                        parameter.kind == Node::kFlag ? TypedPrimitive{.dwords = 2} : parameter.step);
    } else if (parameter.kind == Node::kFlag) {
      source = {.reg = ImplicitMask(instruction)};
    } else if (form.exec_use != AluForm::kLeavesExec) {
      source = {.reg = {kExec, parameter.step.dwords}};
    }
    if (!source) return std::nullopt;
    if (parameter.kind != Node::kFlag && source->IsRegister() && source->reg.count != parameter.step.dwords) {
      return std::nullopt;
    }
    described.sources.push_back(*source);
  }
  if (position != instruction.operands.size()) return std::nullopt;
  if (formula.result != Formula::kAbsent && instruction.destinations > 0)
    described.result = RegisterAt(instruction, 0);
  if (formula.flag != Formula::kAbsent) {
    described.flag =
        is_scalar ? RegisterRange{kScc, 1} : RegisterAt(instruction, instruction.destinations - 1);
  }
  return described;
}

}  // namespace wavegate::isa
