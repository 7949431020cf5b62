// Scalar arithmetic, as a table of functions. A function's C++ types say how its operands are read.
#include <cmath>
#include <functional>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "analyzers/emulator/ops/bits.h"
#include "analyzers/emulator/ops/canonical_nan.h"
#include "analyzers/emulator/ops/families.h"
#include "analyzers/emulator/ops/float_mode.h"
#include "analyzers/emulator/ops/name_table.h"

namespace wavegate::emulator {
namespace {

using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;

// A result, and the new SCC.
template <typename Value>
struct WithScc {
  Value value;
  bool scc;
};

template <typename Value>
WithScc<Value> Tested(Value value) {
  return {value, value != 0};
}

// The destination's old value, as a source.
template <typename Value>
struct Old {
  Value value;
};

struct Half {
  float value;
};

struct Operands {
  std::array<Scalar, 3> sources;
  isa::Register destination = kSink;
};

template <typename Value>
Scalar SourceFor(const Decoding& decoding, int& position) {
  if constexpr (std::is_same_v<Value, bool>) {
    return {.reg = isa::kScc};
  } else if constexpr (requires(Value old) { Old{old.value}; } && !std::is_same_v<Value, Half>) {
    return decoding.ScalarAt(0);
  } else if constexpr (sizeof(Value) == 8) {
    return decoding.ScalarAt(position++, std::is_signed_v<Value> ? ConstantType::kI64 : ConstantType::kU64);
  } else {
    return decoding.ScalarAt(position++,
                             std::is_same_v<Value, Half> ? ConstantType::kF16 : ConstantType::kB32);
  }
}

float FlushedIf(bool flush, float value) {
  return flush ? numeric::FromBits(FlushF32(numeric::Bits(value))) : value;
}

template <typename Value>
Value Read(const Scalar& source, const Wave& wave) {
  if constexpr (std::is_same_v<Value, Half>) {
    return {numeric::F16ToFloat(source.Read(wave))};
  } else if constexpr (std::is_same_v<Value, float>) {
    return FlushedIf(FlushesSources(wave.mode(), kModeDenormalsF32), numeric::FromBits(source.Read(wave)));
  } else if constexpr (sizeof(Value) == 8) {
    return std::bit_cast<Value>(source.ReadPair(wave));
  } else if constexpr (sizeof(Value) == 4) {
    return std::bit_cast<Value>(source.Read(wave));
  } else {
    return static_cast<Value>(source.Read(wave));
  }
}

template <typename Value>
void Write(Wave& wave, isa::Register to, Value value) {
  if constexpr (std::is_same_v<Value, bool>) {
    wave.scalars[isa::kScc] = value;
  } else if constexpr (std::is_same_v<Value, Half>) {
    wave.scalars[to] = RoundToF16(Canonical(value.value), RoundingF16F64(wave.mode()));
  } else if constexpr (std::is_same_v<Value, float>) {
    wave.scalars[to] =
        numeric::Bits(FlushedIf(FlushesResults(wave.mode(), kModeDenormalsF32), Canonical(value)));
  } else if constexpr (std::is_class_v<Value>) {
    Write(wave, to, value.value);
    Write(wave, to, value.scc);
  } else if constexpr (sizeof(Value) == 8) {
    wave.SetPair(to, value);
  } else {
    wave.scalars[to] = value;
  }
}

template <typename Function, typename Result, typename... Sources>
OpPointer Make(const Decoding& decoding, Result (Function::* /*signature*/)(Sources...) const) {
  int position = decoding.in.destinations;
  const Operands operands{{SourceFor<Sources>(decoding, position)...},
                          decoding.in.destinations > 0 ? decoding.ScalarRegisterAt(0) : kSink};
  if (position != decoding.operand_count()) decoding.Refuse("these operands");
  return MakeOp([operands](Wave& wave) {
    const auto compute = [&] {
      const Scalar* source = operands.sources.data();
      Write(wave, operands.destination,
            std::apply(Function{}, std::tuple<Sources...>{Read<Sources>(*source++, wave)...}));
    };
    if constexpr (std::is_same_v<Result, float>) {
      WithRounding(RoundingF32(wave.mode()), compute);
    } else {
      compute();
    }
  });
}

class Table : public NameTable<OpPointer (*)(const Decoding&)> {
 public:
  Table() {
    Arithmetic();
    Comparisons<I32>("i32");
    Comparisons<U32>("u32");
    Comparisons<U64>("u64");
    Bitwise<U32>("32");
    Bitwise<U64>("64");
    Fields();
    Floats();
  }

 private:
  template <typename Function>
  void Define(const std::string& names, Function /*function*/) {
    Add(names, [](const Decoding& decoding) { return Make(decoding, &Function::operator()); });
  }

  static WithScc<U32> Carried(U64 wide) { return {static_cast<U32>(wide), wide >> 32 != 0}; }
  static WithScc<I32> Overflowed(I64 wide) {
    return {static_cast<I32>(wide), wide != static_cast<I32>(wide)};
  }

  void Arithmetic() {
    Define("s_add_u32 s_add_co_u32", [](U32 a, U32 b) { return Carried(U64{a} + b); });
    Define("s_sub_u32 s_sub_co_u32", [](U32 a, U32 b) { return Carried(U64{a} - b); });
    Define("s_addc_u32 s_add_co_ci_u32", [](U32 a, U32 b, bool scc) { return Carried(U64{a} + b + scc); });
    Define("s_subb_u32 s_sub_co_ci_u32", [](U32 a, U32 b, bool scc) { return Carried(U64{a} - b - scc); });
    Define("s_add_i32 s_add_co_i32", [](I32 a, I32 b) { return Overflowed(I64{a} + b); });
    Define("s_sub_i32 s_sub_co_i32", [](I32 a, I32 b) { return Overflowed(I64{a} - b); });
    Define("s_addk_i32 s_addk_co_i32", [](Old<I32> a, int16_t b) { return Overflowed(I64{a.value} + b); });
    Define("s_add_nc_u64", [](U64 a, U64 b) { return a + b; });
    Define("s_sub_nc_u64", [](U64 a, U64 b) { return a - b; });
    Define("s_lshl1_add_u32", [](U32 a, U32 b) { return Carried((U64{a} << 1) + b); });
    Define("s_lshl2_add_u32", [](U32 a, U32 b) { return Carried((U64{a} << 2) + b); });
    Define("s_lshl3_add_u32", [](U32 a, U32 b) { return Carried((U64{a} << 3) + b); });
    Define("s_lshl4_add_u32", [](U32 a, U32 b) { return Carried((U64{a} << 4) + b); });
    Define("s_mul_i32", [](U32 a, U32 b) { return a * b; });
    Define("s_mul_u64", [](U64 a, U64 b) { return a * b; });
    Define("s_mulk_i32", [](Old<U32> a, int16_t b) { return a.value * b; });
    Define("s_mul_hi_u32", [](U32 a, U32 b) { return static_cast<U32>(U64{a} * b >> 32); });
    Define("s_mul_hi_i32", [](I32 a, I32 b) { return static_cast<I32>(I64{a} * b >> 32); });
    Define("s_min_i32", [](I32 a, I32 b) { return WithScc<I32>{std::min(a, b), a < b}; });
    Define("s_min_u32", [](U32 a, U32 b) { return WithScc<U32>{std::min(a, b), a < b}; });
    Define("s_max_i32", [](I32 a, I32 b) { return WithScc<I32>{std::max(a, b), a > b}; });
    Define("s_max_u32", [](U32 a, U32 b) { return WithScc<U32>{std::max(a, b), a > b}; });
    Define("s_abs_i32", [](I32 a) { return Tested<U32>(std::abs(I64{a})); });
    Define("s_absdiff_i32", [](U32 a, U32 b) { return Tested<U32>(std::abs(I64{static_cast<I32>(a - b)})); });
    Define("s_movk_i32", [](int16_t a) { return I32{a}; });
    Define("s_cmovk_i32", [](Old<I32> old, int16_t a, bool scc) { return scc ? a : old.value; });
    Define("s_sext_i32_i8", [](int8_t a) { return I32{a}; });
    Define("s_sext_i32_i16", [](int16_t a) { return I32{a}; });
  }

  template <typename Value, typename Relation>
  void Comparison(const char* relation, const char* type) {
    using Short = std::conditional_t<std::is_signed_v<Value>, int16_t, uint16_t>;
    Define(absl::StrCat("s_cmp_", relation, "_", type), [](Value a, Value b) { return Relation{}(a, b); });
    if constexpr (sizeof(Value) == 4) {
      Define(absl::StrCat("s_cmpk_", relation, "_", type),
             [](Value a, Short b) { return Relation{}(a, Value{b}); });
    }
  }

  template <typename Value>
  void Comparisons(const char* type) {
    Comparison<Value, std::equal_to<>>("eq", type);
    Comparison<Value, std::not_equal_to<>>("lg", type);
    if constexpr (sizeof(Value) == 4) {
      Comparison<Value, std::greater<>>("gt", type);
      Comparison<Value, std::greater_equal<>>("ge", type);
      Comparison<Value, std::less<>>("lt", type);
      Comparison<Value, std::less_equal<>>("le", type);
    }
  }

  // Each of `stems` with the suffix.
  static std::string Named(const char* stems, const std::string& suffix) {
    std::string names;
    for (const absl::string_view stem : absl::StrSplit(stems, ' ')) {
      absl::StrAppend(&names, names.empty() ? "s_" : " s_", stem, suffix);
    }
    return names;
  }

  // The plain instruction, and those that apply it to a source and EXEC and put the result in EXEC.
  template <typename Bits, typename Function>
  void Logic(const char* stems, const std::string& width, Function /*function*/) {
    Define(Named(stems, "_b" + width), [](Bits a, Bits b) { return Tested<Bits>(Function{}(a, b)); });
    Add(Named(stems, "_saveexec_b" + width) + " " + Named(stems, "_wrexec_b" + width),
        [](const Decoding& decoding) {
          return MakeOp(
              [to = decoding.ScalarRegisterAt(0),
               from = decoding.ScalarAt(1, sizeof(Bits) == 8 ? ConstantType::kU64 : ConstantType::kB32),
               saves_old = decoding.NameHas("saveexec")](Wave& wave) {
                const auto old = Read<Bits>({.reg = isa::kExec}, wave);
                const Bits fresh = Function{}(Read<Bits>(from, wave), old);
                Write(wave, isa::kExec, Tested(fresh));
                Write(wave, to, saves_old ? old : fresh);
              });
        });
  }

  template <typename Bits>
  void Bitwise(const std::string& width) {
    using Signed = std::make_signed_t<Bits>;
    static constexpr U32 kLast = kBitsOf<Bits> - 1;
    Logic<Bits>("and", width, [](Bits a, Bits b) { return a & b; });
    Logic<Bits>("or", width, [](Bits a, Bits b) { return a | b; });
    Logic<Bits>("xor", width, [](Bits a, Bits b) { return a ^ b; });
    Logic<Bits>("nand", width, [](Bits a, Bits b) { return ~(a & b); });
    Logic<Bits>("nor", width, [](Bits a, Bits b) { return ~(a | b); });
    Logic<Bits>("xnor", width, [](Bits a, Bits b) { return ~(a ^ b); });
    Logic<Bits>("andn2 and_not1", width, [](Bits a, Bits b) { return a & ~b; });
    Logic<Bits>("orn2 or_not1", width, [](Bits a, Bits b) { return a | ~b; });
    Logic<Bits>("andn1 and_not0", width, [](Bits a, Bits b) { return ~a & b; });
    Logic<Bits>("orn1 or_not0", width, [](Bits a, Bits b) { return ~a | b; });

    const auto named = [&](const char* stems) { return Named(stems, width); };
    Define(named("mov_b movrels_b movreld_b"), [](Bits a) { return a; });
    Define(named("cmov_b"), [](Old<Bits> old, Bits a, bool scc) { return scc ? a : old.value; });
    Define(named("cselect_b"), [](Bits a, Bits b, bool scc) { return scc ? a : b; });
    Define(named("not_b"), [](Bits a) { return Tested<Bits>(~a); });
    Define(named("lshl_b"), [](Bits a, U32 b) { return Tested<Bits>(a << (b & kLast)); });
    Define(named("lshr_b"), [](Bits a, U32 b) { return Tested<Bits>(a >> (b & kLast)); });
    Define(named("ashr_i"), [](Signed a, U32 b) { return Tested<Signed>(a >> (b & kLast)); });
    Define(named("bfm_b"), [](U32 a, U32 b) { return ((Bits{1} << (a & kLast)) - 1) << (b & kLast); });
    Define(named("bfe_u"), [](Bits a, U32 b) { return Tested(BitField(a, b & kLast, b >> 16 & 127)); });
    Define(named("bfe_i"), [](Signed a, U32 b) { return Tested(BitField(a, b & kLast, b >> 16 & 127)); });
    Define(named("brev_b"),
           [](Bits a) { return static_cast<Bits>(__builtin_bitreverse64(a) >> (63 - kLast)); });
    Define(named("bcnt0_i32_b"), [](Bits a) { return Tested(std::popcount<Bits>(~a)); });
    Define(named("bcnt1_i32_b"), [](Bits a) { return Tested(std::popcount(a)); });
    Define(named("ff0_i32_b"), [](Bits a) { return TrailingZeros<Bits>(~a); });
    Define(named("ff1_i32_b ctz_i32_b"), [](Bits a) { return TrailingZeros(a); });
    Define(named("flbit_i32_b clz_i32_u"), [](Bits a) { return LeadingZeros(a); });
    Define(named("bitcmp0_b"), [](Bits a, U32 b) { return (a >> (b & kLast) & 1) == 0; });
    Define(named("bitcmp1_b"), [](Bits a, U32 b) { return (a >> (b & kLast) & 1) != 0; });
    Define(named("bitset0_b"), [](Old<Bits> old, U32 a) { return old.value & ~(Bits{1} << (a & kLast)); });
    Define(named("bitset1_b"), [](Old<Bits> old, U32 a) { return old.value | Bits{1} << (a & kLast); });
    Define(named("wqm_b"),
           [](Bits a) { return Tested<Bits>(((a | a >> 1 | a >> 2 | a >> 3) & ~Bits{0} / 15) * 15); });
  }

  void Fields() {
    Define("s_flbit_i32 s_cls_i32", [](I32 a) { return LeadingSignBits(a); });
    Define("s_flbit_i32_i64 s_cls_i32_i64", [](I64 a) { return LeadingSignBits(a); });
    Define("s_pack_ll_b32_b16", [](U32 a, U32 b) { return (a & 0xffff) | b << 16; });
    Define("s_pack_lh_b32_b16", [](U32 a, U32 b) { return (a & 0xffff) | (b & 0xffff0000); });
    Define("s_pack_hl_b32_b16", [](U32 a, U32 b) { return a >> 16 | b << 16; });
    Define("s_pack_hh_b32_b16", [](U32 a, U32 b) { return a >> 16 | (b & 0xffff0000); });
  }

  template <typename Function>
  void Unary(const char* stems, Function /*function*/) {
    Define(Named(stems, "_f32"), [](float a) { return Function{}(a); });
    Define(Named(stems, "_f16"), [](Half a) { return Half{Function{}(a.value)}; });
  }

  template <typename Function>
  void Binary(const char* stems, Function /*function*/) {
    Define(Named(stems, "_f32"), [](float a, float b) { return Function{}(a, b); });
    Define(Named(stems, "_f16"), [](Half a, Half b) { return Half{Function{}(a.value, b.value)}; });
  }

  template <typename Relation>
  void FloatComparison(const char* stem, const char* negated, Relation /*relation*/) {
    Define(Named(stem, "_f32"), [](float a, float b) { return Relation{}(a, b); });
    Define(Named(stem, "_f16"), [](Half a, Half b) { return Relation{}(a.value, b.value); });
    Define(Named(negated, "_f32"), [](float a, float b) { return !Relation{}(a, b); });
    Define(Named(negated, "_f16"), [](Half a, Half b) { return !Relation{}(a.value, b.value); });
  }

  void Floats() {
    Binary("add", std::plus<>());
    Binary("sub", std::minus<>());
    Binary("mul", std::multiplies<>());
    Binary("min min_num", [](float a, float b) { return MinNumber(a, b); });
    Binary("max max_num", [](float a, float b) { return MaxNumber(a, b); });
    Binary("minimum", [](float a, float b) { return Minimum(a, b); });
    Binary("maximum", [](float a, float b) { return Maximum(a, b); });
    Unary("ceil", [](float a) { return std::ceil(a); });
    Unary("floor", [](float a) { return std::floor(a); });
    Unary("trunc", [](float a) { return std::trunc(a); });
    Unary("rndne", [](float a) { return __builtin_roundevenf(a); });
    Define("s_fmac_f32", [](float a, float b, Old<float> c) { return std::fma(a, b, c.value); });
    Define("s_fmac_f16", [](Half a, Half b, Old<U32> c) {
      return Half{std::fma(a.value, b.value, numeric::F16ToFloat(c.value))};
    });
    Define("s_fmaak_f32 s_fmamk_f32", [](float a, float b, float c) { return std::fma(a, b, c); });
    Define("s_cvt_f32_i32", [](I32 a) { return static_cast<float>(a); });
    Define("s_cvt_f32_u32", [](U32 a) { return static_cast<float>(a); });
    Define("s_cvt_i32_f32", [](float a) { return ToInteger<I32>(a); });
    Define("s_cvt_u32_f32", [](float a) { return ToInteger<U32>(a); });
    Define("s_cvt_f16_f32", [](float a) { return Half{a}; });
    Define("s_cvt_f32_f16", [](Half a) { return a.value; });
    Define("s_cvt_hi_f32_f16", [](U32 a) { return numeric::F16ToFloat(a >> 16); });
    Define("s_cvt_pk_rtz_f16_f32",
           [](float a, float b) { return RoundToF16(a, kTowardZero) | RoundToF16(b, kTowardZero) << 16; });
    FloatComparison("cmp_eq", "cmp_neq", std::equal_to<>());
    FloatComparison("cmp_lt", "cmp_nlt", std::less<>());
    FloatComparison("cmp_le", "cmp_nle", std::less_equal<>());
    FloatComparison("cmp_gt", "cmp_ngt", std::greater<>());
    FloatComparison("cmp_ge", "cmp_nge", std::greater_equal<>());
    FloatComparison("cmp_lg", "cmp_nlg", [](float a, float b) { return std::islessgreater(a, b); });
    FloatComparison("cmp_u", "cmp_o", [](float a, float b) { return std::isunordered(a, b); });
  }
};

}  // namespace

OpPointer MakeScalarAluOp(const Decoding& decoding) {
  static const Table kTable;
  const auto* make = kTable.Find(decoding.name());
  if (make == nullptr) decoding.Refuse();
  return (*make)(decoding);
}

}  // namespace wavegate::emulator
