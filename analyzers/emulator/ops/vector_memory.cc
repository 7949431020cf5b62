// Buffer, global, FLAT and scratch instructions: each finds its lanes' addresses in its own way.
#include "analyzers/emulator/core/machine.h"
#include "analyzers/emulator/ops/buffer_resource.h"
#include "analyzers/emulator/ops/families.h"
#include "analyzers/emulator/ops/transfer.h"
#include "analyzers/isa/lds_addressing.h"

namespace wavegate::emulator {
namespace {

using isa::MemoryAction;

constexpr Vector kZeroes{};

// The index of a vector operand that may be "off".
struct OptionalVector {
  WAVEGATE_INLINE const Vector& Read(const Wave& wave) const {
    return index < 0 ? kZeroes : wave.vectors[index];
  }
  int index = -1;
};

// A lane's data lands at M0 + offset + 4 or 16 times its number, even if the lane read nothing but zeroes.
void StoreToLds(Wave& wave, Request loaded, uint32_t offset) {
  Vector offsets;
  const uint32_t base = isa::LoadBase(wave.scalars[isa::kM0]) + offset;
  const uint32_t step = isa::LaneStrideOfLoad(loaded.size);
  ForLanes(wave.lanes, [&](int lane) { offsets[lane] = base + step * lane; });
  loaded.action = Access::kWrite;
  loaded.size = std::max(loaded.size, 4U);
  AccessLds(wave, loaded, wave.exec(), offsets);
}

// Among each 8 lanes, what each read as a row of 8 halves comes back as a column.
void TransposeHalves(Staging& staging) {
  for (int lane = 0; lane < 32; ++lane) {
    for (int half = 0; half < lane % 8; ++half) {
      uint8_t* own = staging.bytes() + 16 * lane + 2 * half;
      std::swap_ranges(own, own + 2, staging.bytes() + 16 * (lane / 8 * 8 + half) + 2 * (lane % 8));
    }
  }
}

// access(wave, request) finds the addresses and makes the access.
template <typename Accessor>
OpPointer MakeTransferOp(const Decoding& decoding, const Transfer& transfer, Accessor access) {
  return MakeOp(decoding.simd, [transfer, access, to_lds = decoding.in.memory == MemoryAction::kLoadToLds,
                                transposes = decoding.operation().data.transposed_bits != 0,
                                offset = decoding.in.Get(Modifier::kOffset)](Wave& wave) {
    Staging staging;
    const Request request = transfer.Begin(wave, staging);
    [[clang::always_inline]] access(wave, request);
    if (to_lds) StoreToLds(wave, request, offset);
    if (transposes) TransposeHalves(staging);
    transfer.End(wave, staging);
  });
}

struct BufferAddressing {
  isa::Register resource;
  OptionalVector index;
  OptionalVector offset;
  Scalar scalar_offset;
  uint32_t immediate;
  bool has_range_modes;

  WAVEGATE_INLINE void operator()(Wave& wave, const Request& request) const {
    const BufferResource buffer(wave, resource);
    const Vector& offsets = offset.Read(wave);
    if (buffer.base >> 32 == kScratchBase >> 32) {
      // The base and the scalar offset count the bytes of a whole wave.
      const uint32_t common =
          (buffer.base - kScratchBase + scalar_offset.Read(wave)) / wave.lanes + immediate;
      Vector private_offsets;
      ForLanes(wave.lanes, [&](int lane) { private_offsets[lane] = offsets[lane] + common; });
      return AccessScratch(wave, request, wave.exec(), private_offsets);
    }
    // Hand-written gfx942 GEMMs set the swizzle bit on a buffer with no stride, and address it linearly.
    const bool swizzles = buffer.swizzled && (buffer.stride != 0 || has_range_modes);
    if (swizzles || buffer.adds_lane)
      throw Unmodelled{finding::Cause::kNotEmulated, "replay does not model swizzled buffers"};

    auto check = buffer.range_check;
    if (!has_range_modes)
      check = index.index >= 0 && buffer.stride != 0 ? BufferResource::kIndex : BufferResource::kBytes;
    const Vector& indices = index.Read(wave);
    const uint64_t common = uint64_t{immediate} + scalar_offset.Read(wave);
    Addresses addresses;
    ForLanes(wave.lanes, [&](int lane) {
      addresses[lane] = buffer.base + common + offsets[lane] + uint64_t{indices[lane]} * buffer.stride;
    });

    // A lane's bytes are in range while its offset stays under `room`.
    LaneMask lanes = buffer.records == 0 ? 0 : wave.exec();
    int64_t room = INT64_MAX / 2;
    if (check == BufferResource::kBytes) room = int64_t{buffer.records} - static_cast<int64_t>(common);
    if (check == BufferResource::kIndexAndOffset) room = int64_t{buffer.stride} - immediate;
    if (check <= BufferResource::kIndex)
      lanes &= LanesWhere(wave.lanes, [&](int lane) { return indices[lane] < buffer.records; });
    const auto fitting = [&](uint32_t bytes) WAVEGATE_INLINE {
      const auto last = static_cast<uint32_t>(std::min<int64_t>(room - bytes, UINT32_MAX));
      return room < bytes ? 0
                          : lanes & LanesWhere(wave.lanes, [&](int lane) { return offsets[lane] <= last; });
    };
    const LaneMask whole = fitting(request.size);
    AccessGlobal(wave, request, whole, addresses);
    if (whole == lanes || request.action == Access::kAtomic) return;
    // The check is per dword, so a lane may be partly in range.
    Request part = request;
    LaneMask done = whole;
    for (part.size = (request.size - 1) & ~3U; part.size > 0; part.size -= 4) {
      const LaneMask partial = fitting(part.size) & ~done;
      AccessGlobal(wave, part, partial, addresses);
      done |= partial;
    }
  }
};

OpPointer BufferOp(const Decoding& decoding, const Transfer& transfer) {
  const isa::Instruction& in = decoding.in;
  const auto address = in.memory_operands.address;
  BufferAddressing addressing{.resource = decoding.ScalarRegisterAt(in.memory_operands.base, 4),
                              .scalar_offset = decoding.ScalarAt(in.memory_operands.offset),
                              .immediate = static_cast<uint32_t>(in.Get(Modifier::kOffset)),
                              .has_range_modes = decoding.has().buffer_range_modes};
  const int indexed = in.Has(Modifier::kIdxen) ? 1 : 0;
  if (indexed == 1) addressing.index = {decoding.VectorAt(address)};
  if (in.Has(Modifier::kOffen)) addressing.offset = {decoding.VectorAt(address, indexed + 1) + indexed};
  return MakeTransferOp(decoding, transfer, addressing);
}

void AccessFlat(Wave& wave, const Request& request, const Addresses& addresses) {
  Vector offsets;
  ForLanes(wave.lanes, [&](int lane) { offsets[lane] = addresses[lane]; });
  const auto within = [&](uint64_t aperture) {
    return wave.exec() &
           LanesWhere(wave.lanes, [&](int lane) { return addresses[lane] >> 32 == aperture >> 32; });
  };
  const LaneMask shared = within(kSharedAperture);
  const LaneMask own = within(kPrivateAperture);
  wave.group->machine->listener().FlatLanesInLds(wave, shared);
  AccessLds(wave, request, shared, offsets);
  AccessScratch(wave, request, own, offsets);
  AccessGlobal(wave, request, wave.exec() & ~(shared | own), addresses);
}

OpPointer AddressedOp(const Decoding& decoding, const Transfer& transfer) {
  const isa::Instruction& in = decoding.in;
  const auto address = in.memory_operands.address;
  const Scalar base = in.memory_operands.base < 0 ? Scalar{} : decoding.ScalarAt(in.memory_operands.base);
  const OptionalVector low{decoding.IsVector(address) ? decoding.VectorAt(address) : -1};
  const int64_t immediate = in.Get(Modifier::kOffset);

  if (in.family == isa::Family::kScratch) {
    return MakeTransferOp(decoding, transfer, [=](Wave& wave, const Request& request) {
      Vector offsets;
      ForLanes(wave.lanes,
               [&offsets, &own = low.Read(wave), common = base.Read(wave) + static_cast<uint32_t>(immediate)](
                   int lane) { offsets[lane] = own[lane] + common; });
      AccessScratch(wave, request, wave.exec(), offsets);
    });
  }
  const OptionalVector high{decoding.operand(address).reg.count > 1 ? low.index + 1 : -1};
  return MakeTransferOp(decoding, transfer,
                        [=, flat = in.family == isa::Family::kFlat](Wave& wave, const Request& request) {
                          Addresses addresses;
                          ForLanes(wave.lanes, [&addresses, &lows = low.Read(wave), &highs = high.Read(wave),
                                                common = base.ReadPair(wave) + immediate](int lane) {
                            addresses[lane] = (uint64_t{highs[lane]} << 32 | lows[lane]) + common;
                          });
                          if (flat) return AccessFlat(wave, request, addresses);
                          AccessGlobal(wave, request, wave.exec(), addresses);
                        });
}

}  // namespace

OpPointer MakeVectorMemoryOp(const Decoding& decoding) {
  // The emulator has no caches. The listener hears of these.
  if (decoding.in.memory == MemoryAction::kCacheControl) return MakeOp([](Wave&) {});
  const isa::DataForm& form = decoding.operation().data;
  const bool is_modelled_transposition = form.transposed_bits == 16 && decoding.lanes() == 32;
  if (form.bytes == 0 || form.addresses_by_lane || (form.transposed_bits != 0 && !is_modelled_transposition))
    decoding.Refuse();
  decoding.AllowOnly({Modifier::kOffset, Modifier::kOffen, Modifier::kIdxen, Modifier::kLds, Modifier::kGlc,
                      Modifier::kSlc, Modifier::kDlc, Modifier::kScc, Modifier::kSc0, Modifier::kSc1,
                      Modifier::kNt, Modifier::kNv, Modifier::kTh, Modifier::kScope});
  Transfer transfer(decoding);
  if (decoding.in.memory == MemoryAction::kStore || decoding.in.memory == MemoryAction::kAtomic)
    transfer.SendFrom(decoding, decoding.in.memory_operands.data);
  if (decoding.in.destinations > 0) transfer.ReceiveIn(decoding, 0);
  return decoding.in.family == isa::Family::kBuffer ? BufferOp(decoding, transfer)
                                                    : AddressedOp(decoding, transfer);
}

}  // namespace wavegate::emulator
