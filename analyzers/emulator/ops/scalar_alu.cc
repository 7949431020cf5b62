// Runs scalar arithmetic: the integer instructions that isa/ defines, and those on floats. A function's C++
// types say how its operands are read.
#include <cmath>
#include <functional>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "analyzers/emulator/ops/bits.h"
#include "analyzers/emulator/ops/canonical_nan.h"
#include "analyzers/emulator/ops/families.h"
#include "analyzers/emulator/ops/float_mode.h"
#include "analyzers/emulator/ops/name_table.h"
#include "analyzers/isa/scalar_integers.h"

namespace wavegate::emulator {
namespace {

using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;

using isa::Old;

struct Half {
  float value;
};

struct Operands {
  std::array<Scalar, 3> sources;
  isa::Register destination = kSink;
};

template <typename Value>
constexpr bool kIsOld = false;
template <typename Value>
constexpr bool kIsOld<Old<Value>> = true;

template <typename Value>
Scalar SourceFor(const Decoding& decoding, int& position) {
  if constexpr (std::is_same_v<Value, bool>) {
    return {.reg = isa::kScc};
  } else if constexpr (kIsOld<Value>) {
    return decoding.ScalarAt(0);
  } else if (position == decoding.operand_count() &&
             decoding.operation().alu.exec_use != isa::AluForm::kLeavesExec) {
    return {.reg = isa::kExec};
  } else if constexpr (sizeof(Value) == 8) {
    return decoding.ScalarAt(position++, std::is_signed_v<Value> ? ElementType::kI64 : ElementType::kU64);
  } else {
    return decoding.ScalarAt(position++, std::is_same_v<Value, Half> ? ElementType::kF16 : ElementType::kU32);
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
    Write(wave, to, value.flag);
  } else if constexpr (sizeof(Value) == 8) {
    wave.SetPair(to, value);
  } else {
    wave.scalars[to] = value;
  }
}

template <typename Function, typename Result, typename... Sources>
OpPointer Make(const Decoding& decoding, Result (Function::* /*signature*/)(Sources...) const) {
  int position = decoding.in.destinations;
  Operands operands{{SourceFor<Sources>(decoding, position)...},
                    decoding.in.destinations > 0 ? decoding.ScalarRegisterAt(0) : kSink};
  if (decoding.operation().alu.exec_use != isa::AluForm::kLeavesExec) operands.destination = isa::kExec;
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
    isa::ScalarIntegers<isa::Concrete, Table>::DefineIn(*this);
    Floats();
  }

  template <typename Function>
  void Define(const std::string& names, Function /*function*/) {
    Add(names, [](const Decoding& decoding) { return Make(decoding, &Function::operator()); });
  }

 private:
  // Each of `stems` with the suffix.
  static std::string Named(const char* stems, const std::string& suffix) {
    std::string names;
    for (const absl::string_view stem : absl::StrSplit(stems, ' ')) {
      absl::StrAppend(&names, names.empty() ? "s_" : " s_", stem, suffix);
    }
    return names;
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

// `sets_exec` has the result go to EXEC. The destination gets the old mask or the new one.
OpPointer CopyingExec(const Decoding& decoding, OpPointer sets_exec) {
  const isa::AluForm& form = decoding.operation().alu;
  return MakeOp([sets_exec = std::move(sets_exec), to = decoding.ScalarRegisterAt(0),
                 is_wide = BitsOf(form.result) == 64,
                 saves_old = form.exec_use == isa::AluForm::kSavesExec](Wave& wave) {
    const U64 old = wave.Pair(isa::kExec);
    sets_exec->run(*sets_exec, wave);
    const U64 mask = saves_old ? old : wave.Pair(isa::kExec);
    if (is_wide) return wave.SetPair(to, mask);
    wave.scalars[to] = mask;
  });
}

}  // namespace

OpPointer MakeScalarAluOp(const Decoding& decoding) {
  static const Table kTable;
  const auto* make = kTable.Find(decoding.operation().alu.function);
  if (make == nullptr) decoding.Refuse();
  OpPointer op = (*make)(decoding);
  if (decoding.operation().alu.exec_use == isa::AluForm::kLeavesExec) return op;
  return CopyingExec(decoding, std::move(op));
}

}  // namespace wavegate::emulator
