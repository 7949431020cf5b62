// The types that a buffer's elements and a kernel's arguments can have.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "analyzers/isa/element_type.h"

namespace wavegate::launch {

// Only the types in Types() can be stored.
using Type = isa::ElementType;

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
