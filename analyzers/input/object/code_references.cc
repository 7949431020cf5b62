#include "analyzers/input/object/code_references.h"

#include <algorithm>
#include <optional>

#include "analyzers/isa/formula.h"

namespace wavegate::object {
namespace {

using isa::InstructionIndex;

// How far behind s_getpc_b64 compilers and generators put the offset that they add to it.
constexpr InstructionIndex kAddressBuildingWindow = 8;

bool IsScalarSum(const isa::Instruction& instruction) {
  const isa::Formula* formula = instruction.operation->alu.formula;
  if (instruction.family != isa::Family::kScalarAlu || formula == nullptr ||
      formula->result == isa::Formula::kAbsent)
    return false;
  const isa::Formula::Node& sum = formula->nodes[formula->result];
  return sum.step.primitive == isa::Primitive::kAdd && sum.operands[0] == 0 && sum.operands[1] == 1;
}

// The compiler adds a literal to the pair. Tensile first adds 4 to a label, in a register of its own.
std::optional<CodeReference> OffsetAddedTo(const isa::Program& program, InstructionIndex getpc) {
  if (program[getpc].operands.empty()) return std::nullopt;
  const isa::RegisterRange pair = program[getpc].operands[0].reg;
  for (InstructionIndex i = getpc + 1; i < std::min(program.size(), getpc + kAddressBuildingWindow); ++i) {
    if (!IsScalarSum(program[i])) continue;
    int64_t offset = 0;
    int constants = 0;
    for (const isa::Operand& operand : program[i].operands) {
      if (!operand.IsInteger()) continue;
      offset += static_cast<int32_t>(operand.value);
      ++constants;
    }
    if (constants == 2 || (constants == 1 && program[i].Reads(pair)))
      return CodeReference{i, program.AddressAfter(getpc) + offset};
  }
  return std::nullopt;
}

}  // namespace

std::vector<CodeReference> CodeReferences(const isa::Program& program) {
  std::vector<CodeReference> references;
  for (InstructionIndex i = 0; i < program.size(); ++i) {
    const isa::Instruction& instruction = program[i];
    if (instruction.HasBranchOffset()) {
      references.push_back({i, program.AddressAfter(i) + instruction.branch_offset});
    } else if (instruction.opcode() == isa::Opcode::kGetPc) {
      if (const std::optional<CodeReference> reference = OffsetAddedTo(program, i))
        references.push_back(*reference);
    }
  }
  return references;
}

}  // namespace wavegate::object
