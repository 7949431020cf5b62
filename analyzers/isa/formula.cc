#include "analyzers/isa/formula.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "analyzers/isa/integers.h"

namespace wavegate::isa {
namespace {

template <typename Integer>
uint64_t EvaluateAs(Primitive primitive, uint64_t wide_a, uint64_t wide_b, uint64_t c) {
  using enum Primitive;
  using Bits = std::make_unsigned_t<Integer>;
  const auto a = As<Bits>(wide_a);
  const auto b = As<Bits>(wide_b);
  const auto typed_a = As<Integer>(a);
  const auto typed_b = As<Integer>(b);
  const uint32_t count = b % kBitsOf<Bits>;
  switch (primitive) {
    case kMove:
      return a;
    case kSelect:
      return Select(c != 0, a, b);
    case kAdd:
      return As<Bits>(a + b);
    case kSubtract:
      return As<Bits>(a - b);
    case kMultiply:
      return As<Bits>(a * b);
    case kMultiplyHigh:
      return As<Bits>(MultiplyHigh(typed_a, typed_b));
    case kAbsolute:
      return Abs(As<int32_t>(a));
    case kMinimum:
      return As<Bits>(Min(typed_a, typed_b));
    case kMaximum:
      return As<Bits>(Max(typed_a, typed_b));
    case kSignExtend:
      return As<uint32_t>(FieldOf<int32_t>(As<int32_t>(a), 0U, As<uint32_t>(b)));
    case kResize:
      return sizeof(Bits) == 8 ? As<uint32_t>(a) : As<uint64_t>(typed_a);
    case kAnd:
      return a & b;
    case kOr:
      return a | b;
    case kXor:
      return a ^ b;
    case kAndNot:
      return a & ~b;
    case kOrNot:
      return a | ~b;
    case kShiftLeft:
      return As<Bits>(a << count);
    case kShiftRight:
      return As<Bits>(typed_a >> count);
    case kCountOnes:
      return CountOnes(a);
    case kLeadingZeros:
      return LeadingZeros(a);
    case kTrailingZeros:
      return TrailingZeros(a);
    case kReverse:
      return Reversed(a);
    case kEqual:
      return a == b;
    case kLess:
      return typed_a < typed_b;
    case kBitSet:
      return HasBit(a, count);
  }
  __builtin_unreachable();
}

}  // namespace

uint64_t Evaluate(TypedPrimitive step, uint64_t a, uint64_t b, uint64_t c) {
  const auto narrow = step.is_signed ? EvaluateAs<int32_t> : EvaluateAs<uint32_t>;
  const auto wide = step.is_signed ? EvaluateAs<int64_t> : EvaluateAs<uint64_t>;
  return (step.dwords == 1 ? narrow : wide)(step.primitive, a, b, c);
}

Formula::Outcome Formula::Run(std::span<const uint64_t> arguments) const {
  absl::InlinedVector<uint64_t, 16> values(arguments.begin(), arguments.end());
  const auto value = [&](NodeIndex index) { return index == kAbsent ? 0 : values[index]; };
  for (const Node& node : std::span(nodes).subspan(parameters)) {
    const auto [a, b, c] = node.operands;
    values.push_back(node.kind == Node::kConstant ? node.constant
                                                  : Evaluate(node.step, value(a), value(b), value(c)));
  }
  return {value(result), value(flag) != 0};
}

}  // namespace wavegate::isa
