// An integer instruction as a few primitive steps, which a static analysis can run on its own kind of value.
// Formulas are recorded from scalar_integers.h and vector_integers.h, the definitions that the emulator runs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace wavegate::isa {

enum class Primitive : uint8_t {
  kMove,    // a
  kSelect,  // c ? a : b
  kAdd,
  kSubtract,
  kMultiply,
  kMultiplyHigh,
  kAbsolute,
  kMinimum,
  kMaximum,
  kSignExtend,  // The low b bits of a.
  kResize,      // a, of the other width. A signed a is sign-extended.
  kAnd,
  kOr,
  kXor,
  kAndNot,  // a & ~b
  kOrNot,   // a | ~b
  // A shift's count is taken modulo the width.
  kShiftLeft,
  kShiftRight,
  kCountOnes,
  kLeadingZeros,
  kTrailingZeros,
  kReverse,
  // These give 0 or 1.
  kEqual,
  kLess,
  kBitSet,
};

constexpr bool IsComparison(Primitive primitive) { return primitive >= Primitive::kEqual; }
constexpr bool IsBitwise(Primitive primitive) {
  return primitive >= Primitive::kAnd && primitive <= Primitive::kOrNot;
}
constexpr uint64_t AllOnes(int dwords) { return dwords == 1 ? UINT32_MAX : UINT64_MAX; }

// A primitive, with the type of its operand `a`.
struct TypedPrimitive {
  Primitive primitive = Primitive::kMove;
  uint8_t dwords = 1;
  // Set only where it makes a difference.
  bool is_signed = false;

  bool operator==(const TypedPrimitive&) const = default;
};

// Operands and results are zero-extended to 64 bits.
uint64_t Evaluate(TypedPrimitive step, uint64_t a, uint64_t b = 0, uint64_t c = 0);

struct Formula {
  using NodeIndex = int16_t;
  static constexpr NodeIndex kAbsent = -1;

  struct Node {
    enum Kind : uint8_t {
      // The function's parameters, which come first and in order.
      kOperand,  // The next listed source.
      kFlag,     // SCC, or the lane's bit of a mask.
      kOld,      // What the destination held.
      kLaneNumber,
      kImmediate,

      kConstant,
      kStep,
    };
    Kind kind;
    // For a step, what it does. For a parameter or a constant, its type.
    TypedPrimitive step;
    std::array<NodeIndex, 3> operands{kAbsent, kAbsent, kAbsent};
    uint64_t constant = 0;

    bool operator==(const Node&) const = default;
  };

  // Each uses only earlier ones.
  std::vector<Node> nodes;
  int parameters = 0;
  NodeIndex result = kAbsent;
  NodeIndex flag = kAbsent;

  struct Outcome {
    uint64_t result;
    bool flag;
  };
  Outcome Run(std::span<const uint64_t> arguments) const;
};

// By AluForm::function. Null unless that is integer arithmetic.
const Formula* FindFormula(std::string_view function);

}  // namespace wavegate::isa
