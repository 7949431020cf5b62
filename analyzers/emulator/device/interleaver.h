// Runs a dispatch in another order than the scheduler's, as a device might. Waves change places at barriers,
// when they poll, and at the instructions where the machine pauses them. A wave that is held at a pause goes
// on only when no other can.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analyzers/emulator/device/residents.h"

namespace wavegate::emulator {

struct Interleaving {
  enum Holds : uint8_t {
    kNobody,
    kWriters,  // Every wave, ahead of a store or an atomic.
    kOneWave,
    kAtRandom,
  };

  // Of waves, and of the workgroups that a device would hold together.
  bool reversed = false;
  Holds holds = kNobody;
  // For kOneWave: which, and where if not at every pause.
  finding::WaveId wave;
  std::optional<isa::InstructionIndex> at;
  uint32_t seed = 0;

  // Such as "reverse order, writers held back".
  std::string Name() const;
};

Outcome RunInterleaved(Machine& machine, const Interleaving& order, uint64_t workgroup_steps);

}  // namespace wavegate::emulator
