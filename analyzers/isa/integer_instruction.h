// Ties an integer instruction's operands to the parameters of its Formula.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "analyzers/isa/formula.h"
#include "analyzers/isa/instruction.h"

namespace wavegate::isa {

// One or two registers, or a constant.
struct Source {
  RegisterRange reg;
  uint64_t constant = 0;

  bool IsRegister() const { return reg.count != 0; }
  bool operator==(const Source&) const = default;
};

// Empty for an operand whose value only the hardware knows.
std::optional<Source> SourceOf(const Operand& operand, TypedPrimitive type = {});

struct IntegerInstruction {
  const Formula* formula;
  // One for each parameter. A vector instruction's flag is a whole mask, and its lane number has no source.
  absl::InlinedVector<Source, 4> sources;
  // Each is empty if nothing goes there.
  RegisterRange result;
  RegisterRange flag;
};

// Empty unless the instruction is integer arithmetic on whole registers, with no modifier that changes its
// operands. Of a dual-issue pair it describes the first half. AluForm::exec_use says what else happens.
std::optional<IntegerInstruction> DescribeInteger(const Instruction& instruction);

}  // namespace wavegate::isa
