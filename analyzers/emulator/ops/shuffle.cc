// Instructions that move values between lanes, or between registers, and compute nothing.
#include "analyzers/emulator/ops/families.h"

namespace wavegate::emulator {
namespace {

// Active lanes take value(lane), all computed before any is written.
template <typename Value>
void Gather(Wave& wave, int to, Value value) {
  Vector gathered;
  for (int lane = 0; lane < wave.lanes; ++lane) gathered[lane] = value(lane);
  ForEachLane(wave.exec(), [&](int lane) { wave.vectors[to][lane] = gathered[lane]; });
}

uint32_t ActiveValue(const Wave& wave, int vector, int lane) {
  return HasLane(wave.exec(), lane) ? wave.vectors[vector][lane] : 0;
}

OpPointer ReadFirstLane(const Decoding& decoding) {
  return MakeOp([to = decoding.ScalarRegisterAt(0), from = decoding.VectorAt(1)](Wave& wave) {
    wave.scalars[to] = wave.vectors[from][wave.exec() == 0 ? 0 : FirstLane(wave.exec())];
  });
}

OpPointer ReadLane(const Decoding& decoding) {
  return MakeOp([to = decoding.ScalarRegisterAt(0), from = decoding.VectorAt(1),
                 lane = decoding.ScalarAt(2)](Wave& wave) {
    wave.scalars[to] = wave.vectors[from][static_cast<int>(lane.Read(wave) % wave.lanes)];
  });
}

OpPointer WriteLane(const Decoding& decoding) {
  return MakeOp(
      [to = decoding.VectorAt(0), from = decoding.ScalarAt(1), lane = decoding.ScalarAt(2)](Wave& wave) {
        wave.vectors[to][static_cast<int>(lane.Read(wave) % wave.lanes)] = from.Read(wave);
      });
}

OpPointer Swap(const Decoding& decoding) {
  const auto shift = [&](int position) {
    return decoding.operand(position).halves == isa::kHighHalf ? 16 : 0;
  };
  return MakeOp([a = decoding.VectorAt(0), b = decoding.VectorAt(1), shift_a = shift(0), shift_b = shift(1),
                 field = BitsOf(decoding.operation().alu.result) == 16 ? 0xffffU : ~0U](Wave& wave) {
    ForEachLane(wave.exec(), [&](int lane) {
      const uint32_t difference =
          (wave.vectors[a][lane] >> shift_a ^ wave.vectors[b][lane] >> shift_b) & field;
      wave.vectors[a][lane] ^= difference << shift_a;
      wave.vectors[b][lane] ^= difference << shift_b;
    });
  });
}

// The odd groups of the first register change places with the even groups of the second.
OpPointer SwapGroups(const Decoding& decoding) {
  return MakeOp([a = decoding.VectorAt(0), b = decoding.VectorAt(1),
                 group = decoding.in.opcode() == Opcode::kSwapRows ? 16 : 32](Wave& wave) {
    const Vector old_a = wave.vectors[a];
    const Vector old_b = wave.vectors[b];
    ForEachLane(wave.exec(), [&](int lane) {
      if ((lane & group) != 0) {
        wave.vectors[a][lane] = old_b[lane - group];
      } else {
        wave.vectors[b][lane] = old_a[lane + group];
      }
    });
  });
}

// v_permlane16 and v_permlanex16. op_sel holds "fetch inactive" and "bound control".
OpPointer PermuteInRows(const Decoding& decoding) {
  const bool per_lane = decoding.operand_count() == 3;
  return MakeOp([to = decoding.VectorAt(0), from = decoding.VectorAt(1),
                 selectors = per_lane ? decoding.VectorAt(2) : -1,
                 low = per_lane ? Scalar{} : decoding.ScalarAt(2),
                 high = per_lane ? Scalar{} : decoding.ScalarAt(3),
                 other_row = decoding.in.opcode() == Opcode::kPermuteAcrossRows ? 16 : 0,
                 controls = decoding.in.Get(Modifier::kOpSel)](Wave& wave) {
    const uint64_t table = uint64_t{high.Read(wave)} << 32 | low.Read(wave);
    Gather(wave, to, [&](int lane) {
      const uint64_t column = selectors >= 0 ? wave.vectors[selectors][lane] : table >> 4 * (lane & 15);
      const int source = ((lane & ~15) ^ other_row) | static_cast<int>(column & 15);
      if ((controls & 1) != 0 || HasLane(wave.exec(), source)) return wave.vectors[from][source];
      return (controls & 2) != 0 ? 0 : wave.vectors[to][lane];
    });
  });
}

OpPointer PermuteHalves(const Decoding& decoding) {
  return MakeOp([to = decoding.VectorAt(0), from = decoding.VectorAt(1)](Wave& wave) {
    if (wave.lanes == kMostLanes) Gather(wave, to, [&](int lane) { return wave.vectors[from][lane ^ 32]; });
  });
}

OpPointer Permute(const Decoding& decoding) {
  const int span = decoding.has().whole_wave_permutes ? decoding.lanes() : 32;
  return MakeOp([to = decoding.VectorAt(0), addresses = decoding.VectorAt(1), from = decoding.VectorAt(2),
                 offset = decoding.in.Get(Modifier::kOffset), span,
                 pulls = decoding.in.opcode() != Opcode::kPush,
                 fetches_inactive = decoding.in.opcode() == Opcode::kPullFromAnyLane](Wave& wave) {
    const auto partner = [&](int lane) {
      return lane / span * span + static_cast<int>((wave.vectors[addresses][lane] + offset) / 4 % span);
    };
    if (pulls)
      return Gather(wave, to, [&](int lane) {
        return fetches_inactive ? wave.vectors[from][partner(lane)] : ActiveValue(wave, from, partner(lane));
      });
    Vector pushed{};
    ForEachLane(wave.exec(), [&](int lane) { pushed[partner(lane)] = wave.vectors[from][lane]; });
    Gather(wave, to, [&](int lane) { return pushed[lane]; });
  });
}

int SwizzledLane(int pattern, int lane) {
  const int keep = pattern & 31;
  if (pattern >= 0xe000) {
    const int reversed = static_cast<int>(__builtin_bitreverse32(lane & 31) >> 27);
    return (lane & (32 | keep)) | reversed >> std::popcount(static_cast<unsigned>(keep));
  }
  if (pattern >= 0xc000) {
    const int rotated = lane + ((pattern & 0x400) != 0 ? -(pattern >> 5 & 31) : pattern >> 5 & 31);
    return (lane & (32 | keep)) | (rotated & 31 & ~keep);
  }
  if (pattern >= 0x8000) return (lane & ~3) | (pattern >> 2 * (lane & 3) & 3);
  return ((lane & (32 | keep)) | (pattern >> 5 & 31)) ^ (pattern >> 10 & 31);
}

OpPointer Swizzle(const Decoding& decoding) {
  return MakeOp([to = decoding.VectorAt(0), from = decoding.VectorAt(1),
                 pattern = static_cast<int>(decoding.in.Get(Modifier::kOffset) & 0xffff)](Wave& wave) {
    Gather(wave, to, [&](int lane) { return ActiveValue(wave, from, SwizzledLane(pattern, lane)); });
  });
}

}  // namespace

OpPointer MakeShuffleOp(const Decoding& decoding) {
  switch (decoding.in.opcode()) {
    case Opcode::kReadFirstLane:
      return ReadFirstLane(decoding);
    case Opcode::kReadLane:
      return ReadLane(decoding);
    case Opcode::kWriteLane:
      return WriteLane(decoding);
    case Opcode::kSwap:
      return Swap(decoding);
    case Opcode::kSwapRows:
    case Opcode::kSwapHalves:
      return SwapGroups(decoding);
    case Opcode::kPermuteHalves:
      return PermuteHalves(decoding);
    case Opcode::kPermuteInRow:
    case Opcode::kPermuteAcrossRows:
      return PermuteInRows(decoding);
    case Opcode::kPush:
    case Opcode::kPull:
    case Opcode::kPullFromAnyLane:
      return Permute(decoding);
    case Opcode::kSwizzle:
      return Swizzle(decoding);
    default:
      return nullptr;
  }
}

}  // namespace wavegate::emulator
