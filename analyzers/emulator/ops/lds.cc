// DS instructions.
#include "analyzers/emulator/ops/families.h"
#include "analyzers/emulator/ops/transfer.h"

namespace wavegate::emulator {
namespace {

using isa::MemoryAction;

// Among each 16 lanes, what each read as a piece of a row comes back as a column.
template <int kBits, int kBytes>
void Transpose(Staging& staging) {
  constexpr int kCount = 8 * kBytes / kBits;
  using Elements = std::conditional_t<kBytes == 8, uint64_t, unsigned __int128>;
  std::array<Elements, kMostLanes> read{};
  for (int lane = 0; lane < kMostLanes; ++lane)
    std::memcpy(&read[lane], staging.bytes() + lane * kBytes, kBytes);
  for (int lane = 0; lane < kMostLanes; ++lane) {
    Elements column = 0;
    for (int row = 0; row < kCount; ++row) {
      const Elements piece = read[(lane & ~15) + row * (16 / kCount) + lane % 16 / kCount];
      column |= (piece >> lane % kCount * kBits & ((1U << kBits) - 1)) << row * kBits;
    }
    std::memcpy(staging.bytes() + lane * kBytes, &column, kBytes);
  }
}

using Rearrangement = void (*)(Staging&);

Rearrangement TranspositionOf(const Decoding& decoding) {
  if (!decoding.NameHas("_tr_")) return nullptr;
  if (decoding.name() == "ds_read_b64_tr_b16") return Transpose<16, 8>;
  if (decoding.name() == "ds_read_b64_tr_b8") return Transpose<8, 8>;
  if (decoding.name() == "ds_read_b64_tr_b4") return Transpose<4, 8>;
  if (decoding.name() == "ds_read_b96_tr_b6") return Transpose<6, 12>;
  decoding.Refuse();
}

struct Piece {
  Transfer transfer;
  uint32_t offset;
};

// The operands are [result,] address, [data, [more data]].
absl::InlinedVector<Piece, 2> PiecesOf(const Decoding& decoding, int first_data) {
  const isa::Instruction& in = decoding.in;
  const bool twice = decoding.NameHas("read2") || decoding.NameHas("write2") || decoding.NameHas("_2addr_");
  const uint32_t scale = decoding.NameHas("st64") || decoding.NameHas("stride64") ? 64 : 1;
  absl::InlinedVector<Piece, 2> pieces;
  for (int index = 0; index < (twice ? 2 : 1); ++index) {
    Transfer transfer(decoding);
    if (transfer.compares()) {
      const bool expected_first = decoding.NameHas("ds_cmpst_");
      transfer.SendFromPair(decoding, first_data + (expected_first ? 1 : 0),
                            first_data + (expected_first ? 0 : 1));
    } else if (in.memory != MemoryAction::kLoad) {
      transfer.SendFrom(decoding, first_data + index);
    }
    if (in.destinations > 0) transfer.ReceiveIn(decoding, 0, index * transfer.registers());
    const int64_t offset =
        twice ? in.Get(index == 0 ? "offset0" : "offset1") * scale * transfer.size() : in.Get("offset");
    pieces.push_back({transfer, static_cast<uint32_t>(offset)});
  }
  return pieces;
}

}  // namespace

OpPointer MakeLdsOp(const Decoding& decoding) {
  if (decoding.name() == "ds_nop") return MakeOp([](Wave&) {});
  if (decoding.NameHas("src2")) decoding.Refuse();
  decoding.AllowOnly({"offset", "offset0", "offset1"});
  const bool by_lane = decoding.NameHas("_addtid_");
  const int address = decoding.in.destinations;
  return MakeOp(decoding.simd, [pieces = PiecesOf(decoding, by_lane ? address : address + 1),
                                addresses = by_lane ? -1 : decoding.VectorAt(address),
                                rearrange = TranspositionOf(decoding)](Wave& wave) {
    std::array<Staging, 2> staging;
    for (size_t index = 0; index < pieces.size(); ++index) {
      Vector offsets;
      const uint32_t offset = pieces[index].offset;
      if (addresses < 0) {
        ForLanes(wave.lanes, [&offsets, first = (wave.scalars[isa::kM0] & 0xffff) + offset](int lane) {
          offsets[lane] = first + 4 * lane;
        });
      } else {
        ForLanes(wave.lanes,
                 [&, &own = wave.vectors[addresses]](int lane) { offsets[lane] = own[lane] + offset; });
      }
      AccessLds(wave, pieces[index].transfer.Begin(wave, staging[index]), wave.exec(), offsets);
    }
    if (rearrange != nullptr) rearrange(staging[0]);
    for (size_t index = 0; index < pieces.size(); ++index) pieces[index].transfer.End(wave, staging[index]);
  });
}

}  // namespace wavegate::emulator
