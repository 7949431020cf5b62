// Vector comparisons of floats.
#include <functional>

#include "absl/strings/str_cat.h"
#include "analyzers/emulator/ops/lane_function.h"

namespace wavegate::emulator {
namespace {

template <typename Value, typename Relation>
void Compare(LaneFunctions& table, const char* relations, const char* types, Relation /*relation*/) {
  for (const absl::string_view relation : absl::StrSplit(relations, ' ')) {
    for (const absl::string_view type : absl::StrSplit(types, ' ')) {
      table.Define(absl::StrCat("v_cmp_", relation, "_", type),
                   [](Value a, Value b) -> bool { return Relation{}(a, b); });
    }
  }
}

template <typename Value>
void Ordered(LaneFunctions& table, const char* types) {
  Compare<Value>(table, "f", types, [](Value, Value) { return false; });
  Compare<Value>(table, "t tru", types, [](Value, Value) { return true; });
  Compare<Value>(table, "eq", types, std::equal_to<>());
  Compare<Value>(table, "neq", types, std::not_equal_to<>());
  Compare<Value>(table, "lt", types, std::less<>());
  Compare<Value>(table, "le", types, std::less_equal<>());
  Compare<Value>(table, "gt", types, std::greater<>());
  Compare<Value>(table, "ge", types, std::greater_equal<>());
}

template <typename Real>
void Unordered(LaneFunctions& table, const char* types) {
  Compare<Real>(table, "lg", types, [](Real a, Real b) { return std::islessgreater(a, b); });
  Compare<Real>(table, "nlg", types, [](Real a, Real b) { return !std::islessgreater(a, b); });
  Compare<Real>(table, "u", types, [](Real a, Real b) { return std::isunordered(a, b); });
  Compare<Real>(table, "o", types, [](Real a, Real b) { return !std::isunordered(a, b); });
  Compare<Real>(table, "nlt", types, [](Real a, Real b) { return !(a < b); });
  Compare<Real>(table, "nle", types, [](Real a, Real b) { return !(a <= b); });
  Compare<Real>(table, "ngt", types, [](Real a, Real b) { return !(a > b); });
  Compare<Real>(table, "nge", types, [](Real a, Real b) { return !(a >= b); });
}

// The classes are signalling NaN, quiet NaN, then from -infinity to +infinity by normal, denormal and zero.
template <int kWidth, int kMantissa, typename Bits>
WAVEGATE_INLINE inline bool InClass(Bits bits, U32 classes) {
  constexpr Bits kSign = Bits{1} << (kWidth - 1);
  constexpr Bits kSmallestNormal = Bits{1} << kMantissa;
  constexpr Bits kInfinity = kSign - kSmallestNormal;
  const Bits magnitude = bits & (kSign - 1);
  const U32 rank = U32{magnitude != 0} + U32{magnitude >= kSmallestNormal} + U32{magnitude == kInfinity};
  const U32 number = (bits & kSign) != 0 ? 5 - rank : 6 + rank;
  const U32 nan = magnitude >> (kMantissa - 1) & 1;
  return (classes >> (magnitude > kInfinity ? nan : number) & 1) != 0;
}

}  // namespace

void DefineComparisons(LaneFunctions& table) {
  Ordered<float>(table, "f32 f16");
  Ordered<double>(table, "f64");
  Unordered<float>(table, "f32 f16");
  Unordered<double>(table, "f64");
  table.Define("v_cmp_class_f16", [](U32 a, U32 classes) { return InClass<16, 10>(a, classes); });
  table.Define("v_cmp_class_f32", [](U32 a, U32 classes) { return InClass<32, 23>(a, classes); });
  table.Define("v_cmp_class_f64", [](U64 a, U32 classes) { return InClass<64, 52>(a, classes); });
}

}  // namespace wavegate::emulator
