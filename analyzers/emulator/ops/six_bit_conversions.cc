// gfx950's scaled conversions between 32 six-bit floats, in six registers, and as many wider ones.
#include "analyzers/emulator/ops/bits.h"
#include "analyzers/emulator/ops/canonical_nan.h"
#include "analyzers/emulator/ops/families.h"
#include "analyzers/emulator/ops/float_mode.h"

namespace wavegate::emulator {
namespace {

constexpr int kCount = 32;
using Packed = std::array<uint32_t, kCount + 1>;  // With a spare dword, so that any element lies in a pair.

struct Codec {
  int bits;
  float (*widen)(uint32_t);
  uint32_t (*narrow)(float);
};

template <const numeric::Minifloat& kFormat>
constexpr Codec kSixBit{6, [](uint32_t code) { return kFormat.ToFloat(code); },
                        [](float value) -> uint32_t { return kFormat.FromFloat(value, true); }};

Codec CodecOf(const Decoding& decoding, ElementType type) {
  if (type == ElementType::kFp6) return kSixBit<numeric::kFp6>;
  if (type == ElementType::kBf6) return kSixBit<numeric::kBf6>;
  if (type == ElementType::kF32) return {32, numeric::FromBits, numeric::Bits};
  if (type == ElementType::kF16)
    return {16, [](uint32_t code) { return numeric::F16ToFloat(code); },
            [](float value) -> uint32_t { return numeric::FloatToF16(value); }};
  if (type != ElementType::kBf16) decoding.Refuse();
  return {16, [](uint32_t code) { return numeric::Bf16ToFloat(code); },
          [](float value) -> uint32_t { return numeric::FloatToBf16(value); }};
}

Packed Convert(const Packed& source, const Codec& from, const Codec& to, float scale) {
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
  const isa::AluForm& form = decoding.operation().alu;
  decoding.AllowOnly({});
  const Codec to = CodecOf(decoding, form.result);
  const Codec from = CodecOf(decoding, form.sources);
  const int ways = form.interleaves ? 2 : 1;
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
