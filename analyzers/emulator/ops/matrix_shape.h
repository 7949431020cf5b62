// What a matrix instruction's name says, and where its elements lie in registers.
#pragma once

#include "analyzers/emulator/core/operands.h"

namespace wavegate::emulator {

enum class Element : uint8_t {
  kF64,
  kF32,
  kXf32,
  kF16,
  kBf16,
  kI32,
  kI8,
  kU8,
  kI4,
  kU4,
  kFp8,
  kBf8,
  kFp8Fnuz,
  kBf8Fnuz,
  kFp6,
  kBf6,
  kFp4
};

int BitsOf(Element element);

// `blocks` independent products of size x size x depth.
//
// A lane holds `items` consecutive values along the depth, for one row of A or one column of B. The lanes
// run through the rows, then the blocks, then the `groups` into which the depth is cut.
struct MatrixShape {
  explicit MatrixShape(const Decoding& decoding);

  int LaneOf(int row, int block, int group) const { return row + size * (block + blocks * group); }
  // Where that row of the result starts: 64 * register + lane, a register being a pair for f64.
  int RowOffset(int row, int block) const;

  enum Layout : uint8_t { kMfma, kWmmaGfx11, kWmmaGfx12 };
  Layout layout = kMfma;
  bool sparse = false;  // A holds two of every four items, and the result is its own accumulator.
  int lanes;
  int size = 0;
  int depth = 0;
  int blocks = 1;
  int groups = 1;
  int items = 0;
  int result_registers = 0;  // With every element 32 bits wide, or a pair for f64.
  Element result;
  std::array<Element, 2> inputs;
};

}  // namespace wavegate::emulator
