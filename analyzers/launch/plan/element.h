// The types that a buffer's elements and a kernel's arguments can have.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavegate::launch {

enum class Type : uint8_t {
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
};

struct TypeInfo {
  Type type;
  std::string_view name;
  uint32_t bytes;
  // Bits after the binary point, and the exponent below which spacing stops shrinking. 0 for an integer.
  int mantissa_bits;
  int least_exponent;
  double lowest;
  double highest;
  // What an output holds until it is written: a NaN where the type has one.
  uint64_t poison;

  bool IsInteger() const { return mantissa_bits == 0; }
  // Every whole number from 0 up to this one is representable.
  double ExactLimit() const {
    return IsInteger() ? highest : static_cast<double>(uint64_t{2} << mantissa_bits);
  }
};

std::span<const TypeInfo> Types();
inline const TypeInfo& Info(Type type) { return Types()[static_cast<size_t>(type)]; }

// The bits of the nearest value of the type. Integers and 8-bit floats saturate.
uint64_t Encode(Type type, double value);

// Reads `values.size()` elements. `Real` is float or double.
template <typename Real>
void Decode(Type type, const uint8_t* bytes, std::span<Real> values);

}  // namespace wavegate::launch
