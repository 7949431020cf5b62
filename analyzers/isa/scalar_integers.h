// Scalar integer arithmetic, written once for every domain: see integers.h.
//
// `table.Define(names, function)` takes mnemonics separated by spaces, since generations spell one
// instruction differently. The function's types say how its operands are read. A Bool source or result is
// SCC.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "analyzers/isa/integers.h"

namespace wavegate::isa {

template <template <typename> class Of, typename Table>
class ScalarIntegers {
 public:
  static void DefineIn(Table& table) {
    Arithmetic(table);
    Comparisons<int32_t, int16_t>(table, "_i32");
    Comparisons<uint32_t, uint16_t>(table, "_u32");
    table.Define("s_cmp_eq_u64", [](U64 a, U64 b) { return a == b; });
    table.Define("s_cmp_lg_u64", [](U64 a, U64 b) { return a != b; });
    Logic<uint32_t>(table, "32");
    Logic<uint64_t>(table, "64");
    Bits<uint32_t>(table, "32");
    Bits<uint64_t>(table, "64");
    Packing(table);
  }

 private:
  using Bool = Of<bool>;
  using I16 = Of<int16_t>;
  using U32 = Of<uint32_t>;
  using I32 = Of<int32_t>;
  using U64 = Of<uint64_t>;
  using I64 = Of<int64_t>;

  // SCC tells whether the result is nonzero.
  template <typename Value>
  static auto Tested(Value value) {
    return WithFlag{value, value != Value(0)};
  }
  static auto SignedSum(U32 a, U32 b) { return WithFlag{a + b, HasBit((a ^ (a + b)) & ~(a ^ b), 31U)}; }
  static auto ShiftedSum(U32 a, uint32_t shift, U32 b) {
    return WithFlag{(a << shift) + b, ((As<uint64_t>(a) << shift) + As<uint64_t>(b)) >> 32U != U64(0)};
  }

  static void Arithmetic(Table& table) {
    table.Define("s_add_u32 s_add_co_u32", [](U32 a, U32 b) { return WithFlag{a + b, a + b < a}; });
    table.Define("s_sub_u32 s_sub_co_u32", [](U32 a, U32 b) { return WithFlag{a - b, a < b}; });
    table.Define("s_addc_u32 s_add_co_ci_u32", [](U32 a, U32 b, Bool scc) {
      const U32 sum = a + b + As<uint32_t>(scc);
      return WithFlag{sum, Select(scc, sum <= a, sum < a)};
    });
    table.Define("s_subb_u32 s_sub_co_ci_u32", [](U32 a, U32 b, Bool scc) {
      return WithFlag{a - b - As<uint32_t>(scc), Select(scc, a <= b, a < b)};
    });
    table.Define("s_add_i32 s_add_co_i32", [](U32 a, U32 b) { return SignedSum(a, b); });
    table.Define("s_sub_i32 s_sub_co_i32",
                 [](U32 a, U32 b) { return WithFlag{a - b, HasBit((a ^ (a - b)) & (a ^ b), 31U)}; });
    table.Define("s_addk_i32 s_addk_co_i32",
                 [](Old<U32> a, I16 b) { return SignedSum(a.value, As<uint32_t>(b)); });
    table.Define("s_add_nc_u64", [](U64 a, U64 b) { return a + b; });
    table.Define("s_sub_nc_u64", [](U64 a, U64 b) { return a - b; });
    table.Define("s_lshl1_add_u32", [](U32 a, U32 b) { return ShiftedSum(a, 1, b); });
    table.Define("s_lshl2_add_u32", [](U32 a, U32 b) { return ShiftedSum(a, 2, b); });
    table.Define("s_lshl3_add_u32", [](U32 a, U32 b) { return ShiftedSum(a, 3, b); });
    table.Define("s_lshl4_add_u32", [](U32 a, U32 b) { return ShiftedSum(a, 4, b); });
    table.Define("s_mul_i32", [](U32 a, U32 b) { return a * b; });
    table.Define("s_mul_u64", [](U64 a, U64 b) { return a * b; });
    table.Define("s_mulk_i32", [](Old<U32> a, I16 b) { return a.value * As<uint32_t>(b); });
    table.Define("s_mul_hi_u32", [](U32 a, U32 b) { return MultiplyHigh(a, b); });
    table.Define("s_mul_hi_i32", [](I32 a, I32 b) { return MultiplyHigh(a, b); });
    table.Define("s_min_i32", [](I32 a, I32 b) { return WithFlag{Min(a, b), a < b}; });
    table.Define("s_min_u32", [](U32 a, U32 b) { return WithFlag{Min(a, b), a < b}; });
    table.Define("s_max_i32", [](I32 a, I32 b) { return WithFlag{Max(a, b), a > b}; });
    table.Define("s_max_u32", [](U32 a, U32 b) { return WithFlag{Max(a, b), a > b}; });
    table.Define("s_abs_i32", [](I32 a) { return Tested(Abs(a)); });
    table.Define("s_absdiff_i32", [](U32 a, U32 b) { return Tested(Abs(As<int32_t>(a - b))); });
    table.Define("s_movk_i32", [](I16 a) { return As<int32_t>(a); });
    table.Define("s_cmovk_i32",
                 [](Old<I32> old, I16 a, Bool scc) { return Select(scc, As<int32_t>(a), old.value); });
    table.Define("s_sext_i32_i8", [](Of<int8_t> a) { return As<int32_t>(a); });
    table.Define("s_sext_i32_i16", [](I16 a) { return As<int32_t>(a); });
  }

  template <typename Integer, typename Short>
  static void Comparisons(Table& table, const std::string& type) {
    const auto define = [&]<typename Relation>(const char* name, Relation /*relation*/) {
      table.Define("s_cmp_" + (name + type), [](Of<Integer> a, Of<Integer> b) { return Relation{}(a, b); });
      table.Define("s_cmpk_" + (name + type),
                   [](Of<Integer> a, Of<Short> b) { return Relation{}(a, As<Integer>(b)); });
    };
    define("eq", std::equal_to<>());
    define("lg", std::not_equal_to<>());
    define("gt", std::greater<>());
    define("ge", std::greater_equal<>());
    define("lt", std::less<>());
    define("le", std::less_equal<>());
  }

  // The forms that end in _saveexec and _wrexec are looked up as these, with EXEC as `b`.
  template <typename Integer>
  static void Logic(Table& table, const std::string& width) {
    using Value = Of<Integer>;
    const auto define = [&](std::initializer_list<const char*> stems, auto function) {
      for (const char* stem : stems) table.Define(stem + width, function);
    };
    define({"s_and_b"}, [](Value a, Value b) { return Tested(a & b); });
    define({"s_or_b"}, [](Value a, Value b) { return Tested(a | b); });
    define({"s_xor_b"}, [](Value a, Value b) { return Tested(a ^ b); });
    define({"s_nand_b"}, [](Value a, Value b) { return Tested(~(a & b)); });
    define({"s_nor_b"}, [](Value a, Value b) { return Tested(~(a | b)); });
    define({"s_xnor_b"}, [](Value a, Value b) { return Tested(~(a ^ b)); });
    define({"s_andn2_b", "s_and_not1_b"}, [](Value a, Value b) { return Tested(a & ~b); });
    define({"s_orn2_b", "s_or_not1_b"}, [](Value a, Value b) { return Tested(a | ~b); });
    define({"s_andn1_b", "s_and_not0_b"}, [](Value a, Value b) { return Tested(b & ~a); });
    define({"s_orn1_b", "s_or_not0_b"}, [](Value a, Value b) { return Tested(b | ~a); });
    define({"s_not_b"}, [](Value a) { return Tested(~a); });
    define({"s_mov_b", "s_movrels_b", "s_movreld_b"}, [](Value a) { return a; });
    define({"s_cmov_b"}, [](Old<Value> old, Value a, Bool scc) { return Select(scc, a, old.value); });
    define({"s_cselect_b"}, [](Value a, Value b, Bool scc) { return Select(scc, a, b); });
  }

  template <typename Integer>
  static void Bits(Table& table, const std::string& width) {
    using Signed = std::make_signed_t<Integer>;
    using Value = Of<Integer>;
    static constexpr uint32_t kLast = kBitsOf<Integer> - 1;
    table.Define("s_lshl_b" + width, [](Value a, U32 b) { return Tested(a << (b & kLast)); });
    table.Define("s_lshr_b" + width, [](Value a, U32 b) { return Tested(a >> (b & kLast)); });
    table.Define("s_ashr_i" + width, [](Of<Signed> a, U32 b) { return Tested(a >> (b & kLast)); });
    table.Define("s_bfm_b" + width,
                 [](U32 a, U32 b) { return ((Value(1) << (a & kLast)) - Value(1)) << (b & kLast); });
    table.Define("s_bfe_u" + width,
                 [](Value a, U32 b) { return Tested(FieldOf<Integer>(a, b & kLast, b >> 16U & 127U)); });
    table.Define("s_bfe_i" + width,
                 [](Of<Signed> a, U32 b) { return Tested(FieldOf<Signed>(a, b & kLast, b >> 16U & 127U)); });
    table.Define("s_brev_b" + width, [](Value a) { return Reversed(a); });
    table.Define("s_bcnt0_i32_b" + width, [](Value a) { return Tested(CountOnes(~a)); });
    table.Define("s_bcnt1_i32_b" + width, [](Value a) { return Tested(CountOnes(a)); });
    table.Define("s_ff0_i32_b" + width, [](Value a) { return TrailingZeros(~a); });
    table.Define("s_ff1_i32_b" + width + " s_ctz_i32_b" + width, [](Value a) { return TrailingZeros(a); });
    table.Define("s_flbit_i32_b" + width + " s_clz_i32_u" + width, [](Value a) { return LeadingZeros(a); });
    table.Define(kLast == 31 ? "s_flbit_i32 s_cls_i32" : "s_flbit_i32_i64 s_cls_i32_i64",
                 [](Of<Signed> a) { return LeadingSignBits<Signed>(a); });
    table.Define("s_bitcmp0_b" + width, [](Value a, U32 b) { return !HasBit(a, b); });
    table.Define("s_bitcmp1_b" + width, [](Value a, U32 b) { return HasBit(a, b); });
    table.Define("s_bitset0_b" + width,
                 [](Old<Value> old, U32 a) { return old.value & ~(Value(1) << (a & kLast)); });
    table.Define("s_bitset1_b" + width,
                 [](Old<Value> old, U32 a) { return old.value | Value(1) << (a & kLast); });
    table.Define("s_wqm_b" + width, [](Value a) {
      return Tested(((a | a >> 1U | a >> 2U | a >> 3U) & Value(~Integer{0} / 15)) * Value(15));
    });
  }

  static void Packing(Table& table) {
    table.Define("s_pack_ll_b32_b16", [](U32 a, U32 b) { return (a & 0xffffU) | b << 16U; });
    table.Define("s_pack_lh_b32_b16", [](U32 a, U32 b) { return (a & 0xffffU) | (b & 0xffff0000U); });
    table.Define("s_pack_hl_b32_b16", [](U32 a, U32 b) { return a >> 16U | b << 16U; });
    table.Define("s_pack_hh_b32_b16", [](U32 a, U32 b) { return a >> 16U | (b & 0xffff0000U); });
  }
};

}  // namespace wavegate::isa
