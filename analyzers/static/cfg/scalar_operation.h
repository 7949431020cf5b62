// The instructions whose isa::Formula is a single primitive. Those are the ones that decide control flow, and
// the only ones whose effect on a range of values can be followed in both directions.
#pragma once

#include <cstdint>
#include <optional>

#include "analyzers/isa/integer_instruction.h"

namespace wavegate::cfg {

using isa::AllOnes;
using isa::Primitive;
using isa::Source;

// For kSelect the condition is SCC.
struct Expression {
  Primitive primitive = Primitive::kMove;
  uint8_t dwords = 1;
  bool is_signed = false;
  Source a;
  Source b;

  bool ReadsScc() const { return primitive == Primitive::kSelect; }
  bool operator==(const Expression&) const = default;
};

inline uint64_t Evaluate(const Expression& expression, uint64_t a, uint64_t b, bool scc = false) {
  return isa::Evaluate({expression.primitive, expression.dwords, expression.is_signed}, a, b, scc ? 1 : 0);
}

struct ScalarOperation {
  // What SCC says afterwards, if the instruction has a result too.
  enum Scc : uint8_t { kSomethingElse, kNonzero, kCarry };

  Expression expression;
  // SCC for a comparison and EXEC for s_*_saveexec. Empty if the result is thrown away.
  isa::RegisterRange destination;
  // Where s_*_saveexec keeps the old mask.
  isa::RegisterRange saved_exec;
  // The comparison's result is inverted: "a != b" is not "a == b", and "a <= b" is not "b < a".
  bool negated = false;
  Scc scc = kSomethingElse;
};

// Node `root` of the formula, if that is one primitive of registers and constants.
std::optional<Expression> ExpressionAt(const isa::IntegerInstruction& integer, isa::Formula::NodeIndex root);

// Empty for every other instruction. s_setvskip reads as the bit test that it makes.
std::optional<ScalarOperation> DescribeScalar(const isa::Instruction& instruction);

}  // namespace wavegate::cfg
