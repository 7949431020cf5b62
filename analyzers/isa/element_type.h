// The types of values: those of an instruction's operands, of a buffer's elements and of a kernel's
// arguments.
#pragma once

#include <cstdint>

namespace wavegate::isa {

enum class ElementType : uint8_t {
  // Buffers can hold these.
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kFp8,
  kBf8,
  kFp8Fnuz,
  kBf8Fnuz,
  kF16,
  kBf16,
  kF32,
  kF64,
  // Only instructions have these.
  kBit,  // One lane's bit of a mask.
  kI4,
  kU4,
  kFp4,
  kFp6,
  kBf6,
  kB16,   // Sixteen bits with no meaning. An inline constant for them is an f16.
  kXf32,  // An f32 of which a matrix instruction uses the upper 19 bits.
  kNone,
};

constexpr int BitsOf(ElementType type) {
  using enum ElementType;
  switch (type) {
    case kNone:
      return 0;
    case kBit:
      return 1;
    case kI4:
    case kU4:
    case kFp4:
      return 4;
    case kFp6:
    case kBf6:
      return 6;
    case kI8:
    case kU8:
    case kFp8:
    case kBf8:
    case kFp8Fnuz:
    case kBf8Fnuz:
      return 8;
    case kI16:
    case kU16:
    case kB16:
    case kF16:
    case kBf16:
      return 16;
    case kI32:
    case kU32:
    case kF32:
    case kXf32:
      return 32;
    case kI64:
    case kU64:
    case kF64:
      return 64;
  }
  return 0;
}

// An 8-bit float as a processor with Capabilities::fnuz has it. Other types stay as they are.
constexpr ElementType AsFnuz(ElementType type) {
  if (type == ElementType::kFp8) return ElementType::kFp8Fnuz;
  return type == ElementType::kBf8 ? ElementType::kBf8Fnuz : type;
}

}  // namespace wavegate::isa
