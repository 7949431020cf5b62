// gfx950's scaled conversions between 32 six-bit floats, in six registers, and as many wider ones.
#include "analyzers/emulator/ops/bits.h"
#include "analyzers/emulator/ops/canonical_nan.h"
#include "analyzers/emulator/ops/families.h"
#include "analyzers/emulator/ops/float_mode.h"

namespace wavegate::emulator {
namespace {

constexpr int kCount = 32;
using Packed = std::array<uint32_t, kCount + 1>;  // With a spare dword, so that any element lies in a pair.

struct Element {
  int bits;
  float (*widen)(uint32_t);
  uint32_t (*narrow)(float);
};

template <const numeric::Minifloat& kFormat>
constexpr Element kSixBit{6, [](uint32_t code) { return kFormat.ToFloat(code); },
                          [](float value) -> uint32_t { return kFormat.FromFloat(value, true); }};

Element ElementNamed(const Decoding& decoding, std::string_view name) {
  if (name == "fp6") return kSixBit<numeric::kFp6>;
  if (name == "bf6") return kSixBit<numeric::kBf6>;
  if (name == "f32") return {32, numeric::FromBits, numeric::Bits};
  if (name == "f16")
    return {16, [](uint32_t code) { return numeric::F16ToFloat(code); },
            [](float value) -> uint32_t { return numeric::FloatToF16(value); }};
  if (name != "bf16") decoding.Refuse();
  return {16, [](uint32_t code) { return numeric::Bf16ToFloat(code); },
          [](float value) -> uint32_t { return numeric::FloatToBf16(value); }};
}

Packed Convert(const Packed& source, const Element& from, const Element& to, float scale) {
  Packed result{};
  for (int index = 0; index < kCount; ++index) {
    const int in = index * from.bits;
    const float value =
        from.widen(BitField(uint64_t{source[in / 32 + 1]} << 32 | source[in / 32], in % 32, from.bits));
    const int out = index * to.bits;
    const uint64_t placed =
        uint64_t{to.narrow(Canonical(to.bits < from.bits ? value / scale : value * scale))} << out % 32;
    result[out / 32] |= placed;
    result[out / 32 + 1] |= placed >> 32;
  }
  return result;
}

}  // namespace

OpPointer MakeSixBitConversionOp(const Decoding& decoding) {
  // The two sources of a 2xpk16 conversion are interleaved.
  const bool two_sources = decoding.name().starts_with("v_cvt_scalef32_2xpk16_");
  if (!two_sources && !decoding.name().starts_with("v_cvt_scalef32_pk32_")) return nullptr;
  decoding.AllowOnly({});
  const std::string_view types =
      decoding.name().substr(decoding.name().find('_', decoding.name().find("pk")) + 1);
  const Element to = ElementNamed(decoding, types.substr(0, types.find('_')));
  const Element from = ElementNamed(decoding, types.substr(types.find('_') + 1));
  const int ways = two_sources ? 2 : 1;
  const std::array sources = {decoding.VectorAt(1, from.bits / ways),
                              decoding.VectorAt(ways, from.bits / ways)};
  const int scales = decoding.IsVector(ways + 1) ? decoding.VectorAt(ways + 1) : -1;
  return MakeOp([=, result = decoding.VectorAt(0, to.bits),
                 scale = scales < 0 ? decoding.ScalarAt(ways + 1) : Scalar{}](Wave& wave) {
    ForEachLane(wave.exec(), [&](int lane) {
      Packed source{};
      for (int dword = 0; dword < from.bits; ++dword)
        source[dword] = wave.vectors[sources[dword % ways] + dword / ways][lane];
      const Packed converted =
          Convert(source, from, to, ScaleFactor(scales < 0 ? scale.Read(wave) : wave.vectors[scales][lane]));
      for (int dword = 0; dword < to.bits; ++dword) wave.vectors[result + dword][lane] = converted[dword];
    });
  });
}

}  // namespace wavegate::emulator
