// One lane function with its operands and their modifiers: a vector instruction, or half of a packed or
// dual-issue one.
#pragma once

#include <memory>

#include "analyzers/emulator/ops/dpp.h"
#include "analyzers/emulator/ops/float_mode.h"
#include "analyzers/emulator/ops/lane_function.h"

namespace wavegate::emulator {

constexpr bool IsPair(ElementType format) {
  return format == ElementType::kU64 || format == ElementType::kF64;
}
constexpr bool Is16Bit(ElementType format) { return BitsOf(format) == 16; }

// The bits of a dword that an operand takes up.
struct Part {
  uint8_t shift = 0;
  uint8_t width = 32;
  bool sign_extends = false;
};

struct AluSource {
  // How the value is held in its register. The lane function sees the 16-bit ones widened.
  ElementType format = ElementType::kU32;
  bool is_lane_number = false;
  int16_t vector = -1;  // Negative for a scalar.
  Scalar scalar;
  Part part;
  bool abs = false;
  bool neg = false;
  bool plain = true;  // The lane function can take the register as it is, denormals aside.
};

struct AluResult {
  ElementType format = ElementType::kNone;
  int16_t vector = -1;
  isa::Register scalar = kSink;  // For gfx12's v_s_ instructions.
  Part part;
  bool keeps_rest = false;
  bool clamp = false;
  float scale = 1;
  bool plain = true;  // The lane function can write the register itself.
};

struct AluStep {
  LaneFunction::Loop loop = nullptr;
  std::array<AluSource, kMostSources> sources;
  int source_count = 0;
  AluResult result;
  bool sets_flag = false;
  bool sets_exec = false;
  isa::Register flag = kSink;
  std::shared_ptr<const Dpp> dpp;
};

// Room for what a step computes before it is committed.
struct AluScratch {
  std::array<std::array<Vector, 2>, kMostSources> sources;
  std::array<Vector, 2> result;
  Vector flags;
  LaneMask active;
  bool in_place;
};

OpPointer MakeAluOp(Simd simd, const AluStep& step);
// Both read their sources before either writes.
OpPointer MakeAluOp(Simd simd, const AluStep& first, const AluStep& second);

}  // namespace wavegate::emulator
