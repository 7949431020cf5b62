// Where in LDS an instruction's lanes go.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "analyzers/isa/instruction.h"

namespace wavegate::isa {

// The bits of M0 that give the first lane's address, for a DS instruction with no address register and for a
// load into LDS.
inline constexpr uint32_t kM0BitsForLanes = 0xffff;
inline constexpr uint32_t kM0BitsForLoads = 0x3ffff;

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
