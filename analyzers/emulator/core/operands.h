// Finds an instruction's operands in a wave's state.
#pragma once

#include <initializer_list>
#include <string_view>

#include "analyzers/emulator/core/dispatch.h"
#include "analyzers/emulator/core/op.h"

namespace wavegate::emulator {

// FLAT addresses with these high halves are in LDS and in private memory.
inline constexpr uint64_t kSharedAperture = uint64_t{1} << 48;
inline constexpr uint64_t kPrivateAperture = uint64_t{2} << 48;
// The base of the private segment's buffer descriptor.
inline constexpr uint64_t kScratchBase = uint64_t{1} << 36;

// Where registers lie in Wave::vectors.
class RegisterFile {
 public:
  explicit RegisterFile(const Dispatch& dispatch);

  int size() const { return size_; }
  int IndexOf(isa::Register reg) const {
    return reg >= isa::kVgpr0 ? reg - isa::kVgpr0 : first_agpr_ + reg - isa::kAgpr0;
  }
  // Whether the descriptor allocates it.
  bool Holds(isa::RegisterRange range) const;

 private:
  int first_agpr_;
  int vgprs_;
  int size_;
};

// What decides the bits of a constant.
enum class ConstantType : uint8_t { kB32, kF16, kBf16, kF64, kI64, kU64 };

// A scalar register or a constant.
struct Scalar {
  isa::Register reg = kZero;
  uint64_t constant = 0;

  WAVEGATE_INLINE uint32_t Read(const Wave& wave) const {
    return wave.scalars[reg] | static_cast<uint32_t>(constant);
  }
  WAVEGATE_INLINE uint64_t ReadPair(const Wave& wave) const { return wave.Pair(reg) | constant; }
};

// One instruction on its way to becoming an Op. Whatever is not as asked for throws Unmodelled.
struct Decoding {
  const isa::Instruction& in;
  isa::InstructionIndex index;
  const Dispatch& dispatch;
  RegisterFile registers;
  Simd simd;

  const isa::Program& program() const { return *dispatch.program; }
  isa::Generation generation() const { return program().target.generation(); }
  bool IsGfx9() const { return program().target.IsGfx9(); }
  int lanes() const { return program().wave_size; }
  std::string_view name() const { return in.mnemonic; }
  bool NameHas(std::string_view part) const { return in.NameHas(part); }
  int operand_count() const { return static_cast<int>(in.operands.size()); }

  [[noreturn]] void Refuse(std::string_view what = "") const;
  // So that no modifier is ignored by accident.
  void AllowOnly(std::initializer_list<std::string_view> modifiers) const;

  const isa::Operand& operand(int position) const;
  bool IsVector(int position) const;
  // The index in Wave::vectors of an operand that has at least `count` registers.
  int VectorAt(int position, int count = 1) const;
  Scalar ScalarAt(int position, ConstantType type = ConstantType::kB32) const;
  // A scalar register with at least `count` dwords; "null" is the sink.
  isa::Register ScalarRegisterAt(int position, int count = 1) const;
  int64_t IntegerAt(int position) const;
};

}  // namespace wavegate::emulator
