// Data-parallel primitives: the lane from which each lane takes its first source.
#pragma once

#include "analyzers/emulator/core/operands.h"

namespace wavegate::emulator {

struct Dpp {
  explicit Dpp(const Decoding& decoding);

  // Returns the lanes of `exec` that go on to write a result.
  LaneMask Apply(const Vector& source, int lanes, LaneMask exec, Vector& moved) const;

  std::array<int8_t, kMostLanes> from{};  // Negative where there is no such lane.
  LaneMask enabled = 0;                   // By the row and bank masks.
  bool zero_if_invalid;                   // Otherwise the lane is disabled.
  bool fetches_inactive;
};

}  // namespace wavegate::emulator
