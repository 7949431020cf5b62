// Vector integer arithmetic and bit manipulation.
#include "analyzers/emulator/ops/lane_function.h"

namespace wavegate::emulator {
namespace {

WAVEGATE_INLINE constexpr U32 Unsigned24(U32 value) { return value & 0xffffff; }
WAVEGATE_INLINE constexpr I64 Signed24(I32 value) { return BitField(value, 0, 24); }
WAVEGATE_INLINE constexpr U32 Distance(U32 a, U32 b) { return std::max(a, b) - std::min(a, b); }

void AddsAndSubtracts(LaneFunctions& table) {
  table.Define("v_add_u32 v_add_nc_u32 v_add_i32 v_add_nc_i32 v_add_u16 v_add_nc_u16 v_add_i16 v_add_nc_i16",
               [](U32 a, U32 b) { return a + b; });
  table.Define("v_sub_u32 v_sub_nc_u32 v_sub_i32 v_sub_nc_i32 v_sub_u16 v_sub_nc_u16 v_sub_i16 v_sub_nc_i16",
               [](U32 a, U32 b) { return a - b; });
  table.Define("v_subrev_u32 v_subrev_nc_u32 v_subrev_u16", [](U32 a, U32 b) { return b - a; });
  table.Define("v_add_u32:clamp v_add_nc_u32:clamp", [](U32 a, U32 b) { return a + std::min(b, ~a); });
  table.Define("v_add_u16:clamp v_add_nc_u16:clamp", [](U32 a, U32 b) { return std::min(a + b, 0xffffU); });
  table.Define("v_sub_u32:clamp v_sub_nc_u32:clamp v_sub_u16:clamp v_sub_nc_u16:clamp",
               [](U32 a, U32 b) { return a - std::min(a, b); });
  table.Define("v_subrev_u32:clamp v_subrev_nc_u32:clamp v_subrev_u16:clamp",
               [](U32 a, U32 b) { return b - std::min(a, b); });
  table.Define("v_add_i32:clamp v_add_nc_i32:clamp", [](I32 a, I32 b) { return Saturate<I32>(I64{a} + b); });
  table.Define("v_sub_i32:clamp v_sub_nc_i32:clamp", [](I32 a, I32 b) { return Saturate<I32>(I64{a} - b); });
  table.Define("v_add_i16:clamp v_add_nc_i16:clamp",
               [](I32 a, I32 b) { return I32{Saturate<int16_t>(a + b)}; });
  table.Define("v_sub_i16:clamp v_sub_nc_i16:clamp",
               [](I32 a, I32 b) { return I32{Saturate<int16_t>(a - b)}; });

  table.Define("v_add_co_u32", [](U32 a, U32 b) { return WithFlag<U32>{a + b, a + b < a}; });
  table.Define("v_sub_co_u32", [](U32 a, U32 b) { return WithFlag<U32>{a - b, a < b}; });
  table.Define("v_subrev_co_u32", [](U32 a, U32 b) { return WithFlag<U32>{b - a, b < a}; });
  table.Define("v_addc_co_u32 v_add_co_ci_u32",
               [](U32 a, U32 b, bool c) { return WithFlag<U32>{a + b + c, c ? a + b + 1 <= a : a + b < a}; });
  table.Define("v_subb_co_u32 v_sub_co_ci_u32",
               [](U32 a, U32 b, bool c) { return WithFlag<U32>{a - b - c, c ? a <= b : a < b}; });
  table.Define("v_subbrev_co_u32 v_subrev_co_ci_u32",
               [](U32 a, U32 b, bool c) { return WithFlag<U32>{b - a - c, c ? b <= a : b < a}; });

  table.Define("v_add3_u32", [](U32 a, U32 b, U32 c) { return a + b + c; });
  table.Define("v_xad_u32", [](U32 a, U32 b, U32 c) { return (a ^ b) + c; });
  table.Define("v_lshl_add_u32", [](U32 a, U32 b, U32 c) { return (a << (b & 31)) + c; });
  table.Define("v_add_lshl_u32", [](U32 a, U32 b, U32 c) { return (a + b) << (c & 31); });
  table.Define("v_lshl_add_u64", [](U64 a, U32 b, U64 c) { return (a << (b & 7)) + c; });
  table.Define("v_sad_u32", [](U32 a, U32 b, U32 c) { return Distance(a, b) + c; });
  table.Define("v_sad_u16", [](Dword a, Dword b, Dword c) {
    return Dword{Distance(a.bits & 0xffff, b.bits & 0xffff) + Distance(a.bits >> 16, b.bits >> 16) + c.bits};
  });
  table.Define("v_sad_u8", [](U32 a, U32 b, U32 c) {
    for (int at = 0; at < 32; at += 8) c += Distance(a >> at & 255, b >> at & 255);
    return c;
  });
  table.Define("v_lerp_u8", [](U32 a, U32 b, U32 c) {
    U32 means = 0;
    for (int at = 0; at < 32; at += 8) means |= ((a >> at & 255) + (b >> at & 255) + (c >> at & 1)) / 2 << at;
    return means;
  });
}

void Multiplies(LaneFunctions& table) {
  table.Define("v_mul_lo_u32 v_mul_lo_u16", [](U32 a, U32 b) { return a * b; });
  table.Define("v_mul_hi_u32", [](U32 a, U32 b) { return static_cast<U32>(U64{a} * b >> 32); });
  table.Define("v_mul_hi_i32", [](I32 a, I32 b) { return static_cast<I32>(I64{a} * b >> 32); });
  table.Define("v_mul_u32_u24", [](U32 a, U32 b) { return Unsigned24(a) * Unsigned24(b); });
  table.Define("v_mul_i32_i24", [](I32 a, I32 b) { return static_cast<I32>(Signed24(a) * Signed24(b)); });
  table.Define("v_mul_hi_u32_u24",
               [](U32 a, U32 b) { return static_cast<U32>(U64{Unsigned24(a)} * Unsigned24(b) >> 32); });
  table.Define("v_mul_hi_i32_i24",
               [](I32 a, I32 b) { return static_cast<I32>(Signed24(a) * Signed24(b) >> 32); });
  table.Define("v_mad_u32_u24", [](U32 a, U32 b, U32 c) { return Unsigned24(a) * Unsigned24(b) + c; });
  table.Define("v_mad_i32_i24",
               [](I32 a, I32 b, I32 c) { return static_cast<I32>(Signed24(a) * Signed24(b) + c); });
  table.Define("v_mad_u16 v_mad_i16 v_mad_legacy_u16 v_mad_legacy_i16",
               [](U32 a, U32 b, U32 c) { return a * b + c; });
  table.Define("v_mad_u16:clamp", [](U32 a, U32 b, U32 c) { return std::min(a * b + c, 0xffffU); });
  table.Define("v_mad_i16:clamp", [](I32 a, I32 b, I32 c) { return I32{Saturate<int16_t>(a * b + c)}; });
  table.Define("v_mad_u32_u16", [](U32 a, U32 b, Dword c) { return a * b + c.bits; });
  table.Define("v_mad_i32_i16", [](I32 a, I32 b, Dword c) { return static_cast<U32>(a * b) + c.bits; });
  table.Define("v_mad_u64_u32 v_mad_co_u64_u32", [](U32 a, U32 b, U64 c) {
    const U64 sum = U64{a} * b + c;
    return WithFlag<U64>{sum, sum < c};
  });
  // The flag is bit 64 of the exact sum.
  table.Define("v_mad_i64_i32 v_mad_co_i64_i32", [](I32 a, I32 b, I64 c) {
    const I64 product = I64{a} * b;
    const U64 sum = static_cast<U64>(product) + c;
    return WithFlag<U64>{sum, ((product ^ c) < 0 ? static_cast<I64>(sum) : c) < 0};
  });
}

// `signs` has a bit for each of a and b.
template <int kWidth>
WAVEGATE_INLINE inline I64 Dot(Dword a, Dword b, U32 signs) {
  I64 sum = 0;
  for (int at = 0; at < 32; at += kWidth) {
    const auto element = [at](U32 bits, bool is_signed) {
      return is_signed ? BitField(static_cast<I32>(bits), at, kWidth)
                       : static_cast<I32>(BitField(bits, at, kWidth));
    };
    if constexpr (kWidth == 16) {
      sum += I64{element(a.bits, signs & 1)} * element(b.bits, signs & 2);
    } else {
      sum += element(a.bits, signs & 1) * element(b.bits, signs & 2);
    }
  }
  return sum;
}

template <int kWidth>
void DotProducts(LaneFunctions& table) {
  const std::string dot = "v_dot" + std::to_string(32 / kWidth);
  const std::string width = std::to_string(kWidth);
  const std::string is_signed = dot + "_i32_i" + width;
  const std::string is_unsigned = dot + "_u32_u" + width;
  const std::string mixed = dot + "_i32_iu" + width;
  table.Define(is_signed + " " + dot + "c_i32_i" + width,
               [](Dword a, Dword b, Dword c) { return static_cast<U32>(Dot<kWidth>(a, b, 3) + c.bits); });
  table.Define(is_unsigned,
               [](Dword a, Dword b, Dword c) { return static_cast<U32>(Dot<kWidth>(a, b, 0) + c.bits); });
  table.Define(is_signed + ":clamp", [](Dword a, Dword b, Dword c) {
    return Saturate<I32>(Dot<kWidth>(a, b, 3) + static_cast<I32>(c.bits));
  });
  table.Define(is_unsigned + ":clamp",
               [](Dword a, Dword b, Dword c) { return Saturate<U32>(Dot<kWidth>(a, b, 0) + c.bits); });
  if constexpr (kWidth < 16) {
    table.Define(mixed, [](Dword a, Dword b, U32 c, Immediate signs) {
      return static_cast<U32>(Dot<kWidth>(a, b, signs.bits) + c);
    });
    table.Define(mixed + ":clamp", [](Dword a, Dword b, I32 c, Immediate signs) {
      return Saturate<I32>(Dot<kWidth>(a, b, signs.bits) + c);
    });
  }
}

template <typename Integer>
void Extremes(LaneFunctions& table, const std::string& sign) {
  const auto named = [&](const std::string& stem) { return stem + sign + "32 " + stem + sign + "16"; };
  table.Define(named("v_min_"), [](Integer a, Integer b) { return std::min(a, b); });
  table.Define(named("v_max_"), [](Integer a, Integer b) { return std::max(a, b); });
  table.Define(named("v_min3_"), [](Integer a, Integer b, Integer c) { return std::min(std::min(a, b), c); });
  table.Define(named("v_max3_"), [](Integer a, Integer b, Integer c) { return std::max(std::max(a, b), c); });
  table.Define(named("v_minmax_"),
               [](Integer a, Integer b, Integer c) { return std::max(std::min(a, b), c); });
  table.Define(named("v_maxmin_"),
               [](Integer a, Integer b, Integer c) { return std::min(std::max(a, b), c); });
  table.Define(named("v_med3_"), [](Integer a, Integer b, Integer c) {
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  });
}

WAVEGATE_INLINE inline U32 PermutedByte(U32 high, U32 low, U32 selector) {
  const U32 byte = ((selector & 4) != 0 ? high : low) >> (selector & 3) * 8 & 255;
  const U32 sign = ((selector & 2) != 0 ? high : low) >> ((selector & 1) * 16 + 15) & 1;
  if (selector < 8) return byte;
  if (selector < 12) return sign * 255;
  return selector == 12 ? 0 : 255;
}

void Bitwise(LaneFunctions& table) {
  table.Define(
      "v_mov_b32 v_mov_b16 v_movrels_b32 v_movreld_b32 v_movrelsd_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 "
      "v_accvgpr_mov_b32",
      [](U32 a) { return a; });
  table.Define("v_mov_b64", [](U64 a) { return a; });
  table.Define("v_cndmask_b32 v_cndmask_b16", [](U32 a, U32 b, bool c) { return c ? b : a; });
  table.Define("v_not_b32 v_not_b16", [](U32 a) { return ~a; });
  table.Define("v_and_b32 v_and_b16", [](U32 a, U32 b) { return a & b; });
  table.Define("v_or_b32 v_or_b16", [](U32 a, U32 b) { return a | b; });
  table.Define("v_xor_b32 v_xor_b16", [](U32 a, U32 b) { return a ^ b; });
  table.Define("v_xnor_b32", [](U32 a, U32 b) { return ~(a ^ b); });
  table.Define("v_or3_b32", [](U32 a, U32 b, U32 c) { return a | b | c; });
  table.Define("v_xor3_b32", [](U32 a, U32 b, U32 c) { return a ^ b ^ c; });
  table.Define("v_and_or_b32", [](U32 a, U32 b, U32 c) { return (a & b) | c; });
  table.Define("v_lshl_or_b32", [](U32 a, U32 b, U32 c) { return a << (b & 31) | c; });
  table.Define("v_bitop3_b32 v_bitop3_b16", [](U32 a, U32 b, U32 c, Immediate truth) {
    U32 result = 0;
    for (int row = 0; row < 8; ++row) {
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c) &
                (0 - (truth.bits >> row & 1));
    }
    return result;
  });

  table.Define("v_lshlrev_b32", [](U32 a, U32 b) { return b << (a & 31); });
  table.Define("v_lshrrev_b32", [](U32 a, U32 b) { return b >> (a & 31); });
  table.Define("v_ashrrev_i32", [](U32 a, I32 b) { return b >> (a & 31); });
  table.Define("v_lshlrev_b16", [](U32 a, U32 b) { return b << (a & 15); });
  table.Define("v_lshrrev_b16", [](U32 a, U32 b) { return b >> (a & 15); });
  table.Define("v_ashrrev_i16", [](U32 a, I32 b) { return b >> (a & 15); });
  table.Define("v_lshlrev_b64", [](U32 a, U64 b) { return b << (a & 63); });
  table.Define("v_lshrrev_b64", [](U32 a, U64 b) { return b >> (a & 63); });
  table.Define("v_ashrrev_i64", [](U32 a, I64 b) { return b >> (a & 63); });

  table.Define("v_bfe_u32", [](U32 a, U32 b, U32 c) { return BitField(a, b & 31, c & 31); });
  table.Define("v_bfe_i32", [](I32 a, U32 b, U32 c) { return BitField(a, b & 31, c & 31); });
  table.Define("v_bfi_b32", [](U32 a, U32 b, U32 c) { return (a & b) | (~a & c); });
  table.Define("v_bfm_b32", [](U32 a, U32 b) { return ((1U << (a & 31)) - 1) << (b & 31); });
  table.Define("v_bfrev_b32", [](U32 a) { return __builtin_bitreverse32(a); });
  table.Define("v_alignbit_b32",
               [](U32 a, U32 b, U32 c) { return static_cast<U32>((U64{a} << 32 | b) >> (c & 31)); });
  table.Define("v_alignbyte_b32",
               [](U32 a, U32 b, U32 c) { return static_cast<U32>((U64{a} << 32 | b) >> (c & 3) * 8); });
  table.Define("v_perm_b32", [](U32 a, U32 b, U32 c) {
    return PermutedByte(a, b, c & 255) | PermutedByte(a, b, c >> 8 & 255) << 8 |
           PermutedByte(a, b, c >> 16 & 255) << 16 | PermutedByte(a, b, c >> 24) << 24;
  });
  table.Define("v_pack_b32_f16", [](U32 a, U32 b) { return a | b << 16; });

  table.Define("v_bcnt_u32_b32", [](U32 a, U32 b) { return std::popcount(a) + b; });
  table.Define("v_ffbh_u32 v_clz_i32_u32", [](U32 a) { return LeadingZeros(a); });
  table.Define("v_ffbl_b32 v_ctz_i32_b32", [](U32 a) { return TrailingZeros(a); });
  table.Define("v_ffbh_i32 v_cls_i32", [](I32 a) { return LeadingSignBits(a); });
  table.Define("v_mbcnt_lo_u32_b32", [](U32 a, U32 b, LaneNumber lane) {
    return std::popcount(a & static_cast<U32>((U64{1} << lane.number) - 1)) + b;
  });
  table.Define("v_mbcnt_hi_u32_b32", [](U32 a, U32 b, LaneNumber lane) {
    return std::popcount(a & ((U64{1} << lane.number) - 1) >> 32) + b;
  });
}

}  // namespace

void DefineIntegerFunctions(LaneFunctions& table) {
  AddsAndSubtracts(table);
  Multiplies(table);
  DotProducts<16>(table);
  DotProducts<8>(table);
  DotProducts<4>(table);
  Extremes<U32>(table, "u");
  Extremes<I32>(table, "i");
  Bitwise(table);
}

}  // namespace wavegate::emulator
