// Vector floating-point arithmetic. Approximate instructions, such as v_rcp, give the rounded exact value.
#include <numbers>

#include "absl/strings/str_cat.h"
#include "analyzers/emulator/ops/lane_function.h"
#include "analyzers/isa/number_formats.h"

namespace wavegate::emulator {
namespace {

// 53 bits of 2/pi, past those that would only add whole turns to `angle`.
double PartOfTwoOverPi(double angle, int part) {
  static constexpr std::array<uint64_t, 19> kBits = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const int exponent = static_cast<int>(std::bit_cast<uint64_t>(angle) >> 52 & 0x7ff);
  const int first = (part & 31) * 53 + std::max(exponent - 1077, 0);
  uint64_t bits = 0;
  for (size_t bit = first; bit < first + size_t{53}; ++bit)
    bits = bits << 1 | (bit / 64 < kBits.size() ? kBits[bit / 64] >> (63 - bit % 64) & 1 : 0);
  // Some hosts convert with a subtraction, which makes -0 when rounding down.
  if (bits == 0) return 0;
  // The largest angles are scaled down by their caller.
  return std::ldexp(static_cast<double>(bits), -53 - first + (exponent >= 1968 ? 128 : 0));
}

using numeric::Bf16ToFloat;
using numeric::F16ToFloat;

// "v_<stem>_<type>" for every stem, and every type that Real stands for.
template <typename Real>
std::string Named(const char* stems) {
  std::string names;
  for (const absl::string_view stem : absl::StrSplit(stems, ' ')) {
    absl::StrAppend(&names, names.empty() ? "v_" : " v_", stem,
                    sizeof(Real) == 8 ? "_f64" : absl::StrCat("_f32 v_", stem, "_f16 v_", stem, "_bf16"));
  }
  return names;
}

template <typename Real>
void Arithmetic(LaneFunctions& table) {
  table.Define(Named<Real>("add"), [](Real a, Real b) { return a + b; });
  table.Define(Named<Real>("mul"), [](Real a, Real b) { return a * b; });
  table.Define(Named<Real>("fma fmac fmaak fmamk"), [](Real a, Real b, Real c) { return std::fma(a, b, c); });
  table.Define(Named<Real>("min min_num"), [](Real a, Real b) { return MinNumber(a, b); });
  table.Define(Named<Real>("max max_num"), [](Real a, Real b) { return MaxNumber(a, b); });
  table.Define(Named<Real>("minimum"), [](Real a, Real b) { return Minimum(a, b); });
  table.Define(Named<Real>("maximum"), [](Real a, Real b) { return Maximum(a, b); });
  table.Define(Named<Real>("trunc"), [](Real a) { return std::trunc(a); });
  table.Define(Named<Real>("floor"), [](Real a) { return std::floor(a); });
  table.Define(Named<Real>("ceil"), [](Real a) { return std::ceil(a); });
  table.Define(Named<Real>("rndne"), [](Real a) { return __builtin_elementwise_roundeven(a); });
  table.Define(Named<Real>("rcp rcp_iflag s_rcp"), [](Real a) { return 1 / a; });
  table.Define(Named<Real>("sqrt s_sqrt"), [](Real a) { return std::sqrt(a); });
  table.Define(Named<Real>("rsq s_rsq"), [](Real a) { return static_cast<Real>(1 / std::sqrt(double{a})); });
  table.Define(Named<Real>("ldexp"), [](Real a, I32 b) { return std::ldexp(a, b); });
  if constexpr (sizeof(Real) == 8)
    table.Define("v_trig_preop_f64", [](Real a, I32 part) { return PartOfTwoOverPi(a, part); });
  table.Define(Named<Real>("frexp_mant"), [](Real a) {
    int exponent = 0;
    return std::frexp(a, &exponent);
  });
  table.Define(Named<Real>("frexp_exp_i32 frexp_exp_i16"),
               [](Real a) { return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0; });
  table.Define(sizeof(Real) == 8 ? "v_fract_f64" : "v_fract_f32", [](Real a) {
    return std::min(a - std::floor(a), 1 - std::numeric_limits<Real>::epsilon() / 2);
  });

  if constexpr (sizeof(Real) == 8) {
    table.Define("v_max_f64:clamp v_max_num_f64:clamp",
                 [](double a, double b) { return MinNumber(MaxNumber(MaxNumber(a, b), 0.0), 1.0); });
  }

  // A division is scale, refine, fmas, fixup. The last step has both operands, so it divides them exactly.
  table.Define(Named<Real>("div_scale"),
               [](Real a, Real /*denominator*/, Real /*numerator*/) { return WithFlag<Real>{a, false}; });
  table.Define(Named<Real>("div_fmas"), [](Real a, Real b, Real c) { return std::fma(a, b, c); });
  table.Define(Named<Real>("div_fixup div_fixup_legacy"),
               [](Real /*estimate*/, Real b, Real c) { return c / b; });
}

void SingleAndHalf(LaneFunctions& table) {
  const auto named = Named<float>;
  table.Define(named("sub"), [](float a, float b) { return a - b; });
  table.Define(named("subrev"), [](float a, float b) { return b - a; });
  table.Define("v_mad_f32 v_mac_f32 v_madak_f32 v_madmk_f32",
               [](float a, float b, float c) { return a * b + c; });
  table.Define("v_mad_f16 v_mac_f16 v_madak_f16 v_madmk_f16 v_mad_legacy_f16",
               [](float a, float b, float c) { return F16ToFloat(numeric::FloatToF16(a * b)) + c; });
  table.Define("v_mad_legacy_f32",
               [](float a, float b, float c) { return a == 0 || b == 0 ? c : a * b + c; });
  table.Define("v_fma_legacy_f16", [](float a, float b, float c) { return std::fma(a, b, c); });
  table.Define("v_mul_legacy_f32 v_mul_dx9_zero_f32",
               [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; });
  table.Define("v_fma_legacy_f32 v_fmac_legacy_f32 v_fma_dx9_zero_f32 v_fmac_dx9_zero_f32",
               [](float a, float b, float c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); });
  table.Define("v_fract_f16", [](float a) { return std::min(a - std::floor(a), 1 - 0x1p-11F); });
  table.Define(named("exp s_exp exp_legacy"), [](float a) { return std::exp2(a); });
  table.Define(named("log s_log log_legacy"), [](float a) { return std::log2(a); });
  table.Define(named("tanh"), [](float a) { return static_cast<float>(std::tanh(double{a})); });
  table.Define(named("sin"), [](float turns) {
    return static_cast<float>(std::sin(2 * std::numbers::pi * std::fmod(turns, 1)));
  });
  table.Define(named("cos"), [](float turns) {
    return static_cast<float>(std::cos(2 * std::numbers::pi * std::fmod(turns, 1)));
  });

  table.Define(named("min3 min3_num"),
               [](float a, float b, float c) { return MinNumber(MinNumber(a, b), c); });
  table.Define(named("max3 max3_num"),
               [](float a, float b, float c) { return MaxNumber(MaxNumber(a, b), c); });
  table.Define(named("minmax minmax_num"),
               [](float a, float b, float c) { return MaxNumber(MinNumber(a, b), c); });
  table.Define(named("maxmin maxmin_num"),
               [](float a, float b, float c) { return MinNumber(MaxNumber(a, b), c); });
  table.Define(named("minimum3"), [](float a, float b, float c) { return Minimum(Minimum(a, b), c); });
  table.Define(named("maximum3"), [](float a, float b, float c) { return Maximum(Maximum(a, b), c); });
  table.Define(named("minimummaximum"), [](float a, float b, float c) { return Maximum(Minimum(a, b), c); });
  table.Define(named("maximumminimum"), [](float a, float b, float c) { return Minimum(Maximum(a, b), c); });
  table.Define(named("med3 med3_num"), [](float a, float b, float c) {
    const float low = MinNumber(a, b);
    return std::isunordered(a, b) || std::isnan(c) ? MinNumber(low, c)
                                                   : MaxNumber(low, MinNumber(MaxNumber(a, b), c));
  });
}

template <float (*kWiden)(uint16_t)>
WAVEGATE_INLINE inline float Dot2(Dword a, Dword b, float c) {
  [[clang::always_inline]] return std::fma(kWiden(a.bits >> 16), kWiden(b.bits >> 16),
                                           std::fma(kWiden(a.bits), kWiden(b.bits), c));
}

template <const numeric::Minifloat& kA, const numeric::Minifloat& kB>
void Dot4(LaneFunctions& table, const char* name) {
  table.Define(name, [](U32 a, U32 b, float c) {
    for (int at = 0; at < 32; at += 8) c = std::fma(kA.ToFloat(a >> at & 255), kB.ToFloat(b >> at & 255), c);
    return c;
  });
}

void DotProducts(LaneFunctions& table) {
  table.Define("v_dot2_f32_f16 v_dot2c_f32_f16 v_dot2acc_f32_f16",
               [](Dword a, Dword b, Single c) { return Dot2<F16ToFloat>(a, b, c.value); });
  table.Define("v_dot2_f32_bf16 v_dot2c_f32_bf16 v_dot2acc_f32_bf16",
               [](Dword a, Dword b, Single c) { return Dot2<Bf16ToFloat>(a, b, c.value); });
  table.Define("v_dot2_f16_f16", [](Dword a, Dword b, float c) { return Dot2<F16ToFloat>(a, b, c); });
  table.Define("v_dot2_bf16_bf16", [](Dword a, Dword b, float c) { return Dot2<Bf16ToFloat>(a, b, c); });
  Dot4<numeric::kFp8, numeric::kFp8>(table, "v_dot4_f32_fp8_fp8");
  Dot4<numeric::kFp8, numeric::kBf8>(table, "v_dot4_f32_fp8_bf8");
  Dot4<numeric::kBf8, numeric::kFp8>(table, "v_dot4_f32_bf8_fp8");
  Dot4<numeric::kBf8, numeric::kBf8>(table, "v_dot4_f32_bf8_bf8");
}

}  // namespace

void DefineFloatFunctions(LaneFunctions& table) {
  Arithmetic<float>(table);
  Arithmetic<double>(table);
  SingleAndHalf(table);
  DotProducts(table);
}

}  // namespace wavegate::emulator
