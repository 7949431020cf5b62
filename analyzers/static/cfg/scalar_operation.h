// The scalar ALU instructions that decide control flow, in a form that can be evaluated.
#pragma once

#include <cstdint>
#include <optional>

#include "analyzers/isa/instruction.h"

namespace wavegate::cfg {

enum class Opcode : uint8_t {
  kMove,
  kSelect,
  kGetPc,
  kAdd,
  kAddWithCarry,
  kSubtract,
  kSubtractWithBorrow,
  kMultiply,
  kAbsolute,
  kMinimum,
  kMaximum,
  kSignExtend16,
  // SCC tells whether the result of these is nonzero.
  kAnd,
  kOr,
  kXor,
  kAndNot,  // a & ~b
  kOrNot,   // a | ~b
  kShiftLeft,
  kShiftRight,
  // These write SCC alone.
  kEqual,
  kLess,
  kBitSet,
};

constexpr bool IsLogical(Opcode opcode) { return opcode >= Opcode::kAnd && opcode <= Opcode::kShiftRight; }
constexpr bool IsComparison(Opcode opcode) { return opcode >= Opcode::kEqual; }
constexpr uint64_t AllOnes(int dwords) { return dwords == 1 ? UINT32_MAX : UINT64_MAX; }

// One or two scalar registers, or a constant.
struct Source {
  isa::RegisterRange reg;
  uint64_t constant = 0;

  bool IsRegister() const { return reg.count != 0; }
  bool operator==(const Source&) const = default;
};

struct Expression {
  Opcode opcode = Opcode::kMove;
  uint8_t dwords = 1;
  bool is_signed = false;
  Source a;
  Source b;

  bool operator==(const Expression&) const = default;
};

struct ScalarOperation {
  Expression expression;
  // SCC for a comparison and EXEC for s_*_saveexec. Empty if the result is thrown away.
  isa::RegisterRange destination;
  // Where s_*_saveexec keeps the old mask.
  isa::RegisterRange saved_exec;
  // The comparison's result is inverted: "a != b" is not "a == b", and "a <= b" is not "b < a".
  bool negated = false;
};

// Empty for every other instruction. s_setvskip reads as the bit test that it makes.
std::optional<ScalarOperation> DescribeScalar(const isa::Instruction& instruction);

// Empty for an operand whose value only the hardware knows.
std::optional<Source> DescribeSource(const isa::Operand& operand, int dwords);

constexpr bool ReadsScc(Opcode opcode) {
  return opcode == Opcode::kSelect || opcode == Opcode::kAddWithCarry ||
         opcode == Opcode::kSubtractWithBorrow;
}

struct ScalarResult {
  uint64_t value;
  // What SCC becomes, if the instruction writes it and the rule is known.
  std::optional<bool> scc;
};

// For kGetPc, `a` is the address of the next instruction.
ScalarResult Evaluate(const Expression& expression, uint64_t a, uint64_t b, bool scc);

}  // namespace wavegate::cfg
