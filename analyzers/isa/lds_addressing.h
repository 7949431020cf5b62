// Where in LDS an instruction's lanes go.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "analyzers/isa/instruction.h"

namespace wavegate::isa {

// The hardware drops an access that lies outside the workgroup's LDS. One that no workgroup could reach is
// taken to be meant so: generators park their idle lanes there.
inline bool IsFarOutsideLds(const Target& target, uint32_t address) {
  // An index that is a little too low wraps round to the top.
  constexpr uint32_t kSlightlyNegative = -uint32_t{256};
  return address >= 2 * target.processor->lds_bytes && address < kSlightlyNegative;
}

// The bits of M0 that give the first lane's address, for a DS instruction with no address register.
inline constexpr uint32_t kM0BitsForLanes = 0xffff;

// The first lane's address for a load into LDS. The bits above 17 count only where they park the whole load.
inline uint32_t LoadBase(uint32_t m0) { return m0 >> 24 != 0 ? m0 : m0 & 0x3ffff; }

// What each piece of an access adds to the lane's address. Only the likes of ds_read2 have two.
inline absl::InlinedVector<uint32_t, 2> LdsOffsets(const Instruction& instruction) {
  const uint32_t unit = instruction.operation->data.offset_unit;
  if (unit == 0) return {static_cast<uint32_t>(instruction.Get(Modifier::kOffset))};
  return {static_cast<uint32_t>(instruction.Get(Modifier::kOffset0) * unit),
          static_cast<uint32_t>(instruction.Get(Modifier::kOffset1) * unit)};
}

// A load into LDS gives each lane a dword, or four if it loads more than one.
constexpr uint32_t LaneStrideOfLoad(uint32_t bytes) { return bytes > 4 ? 16 : 4; }

}  // namespace wavegate::isa
