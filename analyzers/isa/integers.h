// The vocabulary in which scalar_integers.h and vector_integers.h define instructions, for concrete values.
//
// Those definitions are templates over a domain, `Of<T>`. The emulator runs them with plain integers, and
// formula.cc runs them with terms, which record each step for the static analyses. So a definition uses
// only C++'s arithmetic operators and the functions here, and says Select where it would branch.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

// Whatever a lane loop calls must be inlined into it, or it would be built for the host's baseline alone.
#define WAVEGATE_INLINE __attribute__((always_inline))

namespace wavegate::isa {

template <typename Integer>
using Concrete = Integer;

// A result, and SCC or the lane's bit of a mask. A `bool` alone is such a bit too, as a source or a result.
template <typename Value, typename Flag = bool>
struct WithFlag {
  Value value;
  Flag flag;
};
template <typename Value, typename Flag>
WithFlag(Value, Flag) -> WithFlag<Value, Flag>;

// Parameters that are not among the listed sources.
template <typename Value>
struct Old {  // What the destination held.
  Value value;
};
template <typename Value>
struct LaneNumber {
  Value number;
};
template <typename Value>
struct Immediate {  // The value of the bitop3 or neg_lo modifier.
  Value bits;
};

template <typename Value>
inline constexpr uint32_t kBitsOf = sizeof(Value) * 8;

// Truncates, or extends as the argument's sign says.
template <typename To, std::integral From>
WAVEGATE_INLINE constexpr To As(From value) {
  return static_cast<To>(value);
}

template <std::integral Value>
WAVEGATE_INLINE constexpr Value Select(bool condition, Value if_true, Value if_false) {
  return condition ? if_true : if_false;
}

template <std::integral Value>
WAVEGATE_INLINE constexpr Value Min(Value a, Value b) {
  return b < a ? b : a;
}

template <std::integral Value>
WAVEGATE_INLINE constexpr Value Max(Value a, Value b) {
  return a < b ? b : a;
}

WAVEGATE_INLINE constexpr uint32_t Abs(int32_t value) { return value < 0 ? 0 - As<uint32_t>(value) : value; }

// The upper half of the exact product of two 32-bit values.
template <std::integral Value>
WAVEGATE_INLINE constexpr Value MultiplyHigh(Value a, Value b) {
  return As<Value>(As<uint64_t>(a) * As<uint64_t>(b) >> 32);
}

template <std::integral Value>
WAVEGATE_INLINE constexpr bool HasBit(Value value, uint32_t bit) {
  return (value >> bit % kBitsOf<Value> & 1) != 0;
}

template <std::unsigned_integral Value>
WAVEGATE_INLINE constexpr uint32_t CountOnes(Value value) {
  return std::popcount(value);
}

// Bit searches give all ones when there is no such bit.
template <std::unsigned_integral Value>
WAVEGATE_INLINE constexpr uint32_t LeadingZeros(Value value) {
  return value == 0 ? ~0U : std::countl_zero(value);
}

template <std::unsigned_integral Value>
WAVEGATE_INLINE constexpr uint32_t TrailingZeros(Value value) {
  return value == 0 ? ~0U : std::countr_zero(value);
}

WAVEGATE_INLINE constexpr uint32_t Reversed(uint32_t value) { return __builtin_bitreverse32(value); }
WAVEGATE_INLINE constexpr uint64_t Reversed(uint64_t value) { return __builtin_bitreverse64(value); }

// The rest serve any domain. `Integer` is the concrete type of `value`.

// `width` bits from `offset` on, extended as the type's sign says.
template <typename Integer, typename Value, typename Count>
WAVEGATE_INLINE constexpr Value FieldOf(Value value, Count offset, Count width) {
  constexpr uint32_t kBits = kBitsOf<Integer>;
  const Count unused = (kBits - Min(width, Count(kBits))) & (kBits - 1);
  const Value raised = As<Integer>(As<std::make_unsigned_t<Integer>>(value >> offset) << unused);
  return Select(width == 0U, Value(0), raised >> unused);
}

template <typename Integer, typename Value>
WAVEGATE_INLINE constexpr auto LeadingSignBits(Value value) {
  return LeadingZeros(As<std::make_unsigned_t<Integer>>(value ^ value >> (kBitsOf<Integer> - 1)));
}

}  // namespace wavegate::isa
