#include "analyzers/emulator/core/operands.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "analyzers/isa/number_formats.h"

namespace wavegate::emulator {
namespace {

using isa::Operand;

uint64_t FloatConstant(float value, ConstantType type) {
  // The one inline constant that is not a power of two is 1/2pi, whose low bit the hardware rounds down.
  constexpr uint64_t kInverseTwoPi = 0x3fc45f306dc9c882;
  const bool is_inverse_two_pi = value > 0 && value < 0.5F;
  switch (type) {
    case ConstantType::kB32:
      return numeric::Bits(is_inverse_two_pi ? std::numbers::inv_pi_v<float> / 2 : value);
    case ConstantType::kF16:
      return numeric::FloatToF16(value);
    case ConstantType::kBf16:
      return numeric::Bits(value) >> 16;
    default:
      return is_inverse_two_pi ? kInverseTwoPi : std::bit_cast<uint64_t>(double{value});
  }
}

// A literal has 32 bits: the high half of a double, or an integer that its type extends.
uint64_t Literal(int64_t value, ConstantType type) {
  if (static_cast<uint64_t>(value) >> 32 != 0) return value;
  if (type == ConstantType::kF64) return static_cast<uint64_t>(value) << 32;
  return type == ConstantType::kI64 ? static_cast<int32_t>(value) : value;
}

}  // namespace

RegisterFile::RegisterFile(const Dispatch& dispatch) {
  const isa::Generation generation = dispatch.program->target.generation();
  const bool unified = generation >= isa::Generation::kGfx90a && generation <= isa::Generation::kGfx950;
  vgprs_ = static_cast<int>(std::clamp(dispatch.descriptor.vector_registers, 4U, 512U));
  first_agpr_ = unified ? static_cast<int>(dispatch.descriptor.accum_offset) : vgprs_;
  size_ = generation == isa::Generation::kGfx908 ? 2 * vgprs_ : vgprs_;
}

bool RegisterFile::Holds(isa::RegisterRange range) const {
  if (range.first >= isa::kVgpr0) return range.end() - isa::kVgpr0 <= std::min(vgprs_, 256);
  if (range.first >= isa::kAgpr0)
    return range.end() <= isa::kVgpr0 && IndexOf(range.first) + range.count <= size_;
  return range.end() <= isa::kScalarRegisters;
}

void Decoding::Refuse(std::string_view what) const {
  throw Unmodelled{absl::StrCat("replay does not implement ", in.mnemonic, what.empty() ? "" : " with ",
                                std::string(what))};
}

void Decoding::AllowOnly(std::initializer_list<std::string_view> modifiers) const {
  for (const isa::Modifier& modifier : in.modifiers) {
    if (std::ranges::find(modifiers, modifier.name) == modifiers.end()) Refuse(modifier.name);
  }
}

const Operand& Decoding::operand(int position) const {
  if (position < 0 || position >= operand_count()) Refuse("these operands");
  return in.operands[position];
}

bool Decoding::IsVector(int position) const {
  return operand(position).IsRegister() && isa::IsVector(operand(position).reg.first);
}

int Decoding::VectorAt(int position, int count) const {
  if (!IsVector(position) || operand(position).reg.count < count) Refuse("these operands");
  return registers.IndexOf(operand(position).reg.first);
}

Scalar Decoding::ScalarAt(int position, ConstantType type) const {
  const Operand& from = operand(position);
  switch (from.kind) {
    case Operand::kRegister:
      // SCC has no upper half to read.
      if (IsVector(position) ||
          (from.reg.first == isa::kScc &&
           (type == ConstantType::kU64 || type == ConstantType::kI64 || type == ConstantType::kF64)))
        break;
      return {.reg = from.reg.first};
    case Operand::kInteger:
      return {.constant = static_cast<uint64_t>(from.value)};
    case Operand::kLiteral:
      return {.constant = Literal(from.value, type)};
    case Operand::kFloat:
      return {.constant = FloatConstant(from.real, type)};
    case Operand::kOff:
      return {};
    case Operand::kNamed:
      if (from.value > Operand::kPrivateLimit) break;
      const uint64_t base = from.value < Operand::kPrivateBase ? kSharedAperture : kPrivateAperture;
      const bool limit = from.value == Operand::kSharedLimit || from.value == Operand::kPrivateLimit;
      return {.constant = limit ? base | UINT32_MAX : base};
  }
  Refuse("this source");
}

isa::Register Decoding::ScalarRegisterAt(int position, int count) const {
  const Operand& named = operand(position);
  if (named.kind == Operand::kOff) return kSink;
  if (!named.IsRegister() || IsVector(position) || named.reg.count < count) Refuse("these operands");
  return named.reg.first;
}

int64_t Decoding::IntegerAt(int position) const {
  if (!operand(position).IsInteger()) Refuse("these operands");
  return operand(position).value;
}

}  // namespace wavegate::emulator
