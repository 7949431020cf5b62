// What an instruction does about the caches between a wave and the rest of the device, on each target.
#pragma once

#include <cstdint>

#include "analyzers/isa/program.h"

namespace wavegate::races {

// A set of caches.
enum Cache : uint8_t {
  kUnitCache = 1,   // A compute unit's own: L1 on CDNA and L0 on RDNA.
  kOuterCache = 2,  // Above the coherence point but shared: GL1, or one of several L2s.
  kScalarCache = 4,
};

struct Coherence {
  // For a load: the caches from which it may take stale data. For a store or an atomic: those in which it may
  // stay, out of other workgroups' sight.
  uint8_t cached_in = 0;
  uint8_t invalidates = 0;
  uint8_t writes_back = 0;
  // It asks for coherence, by its bits or by being atomic.
  bool marked = false;
  // A store that other workgroups see in good time, as a flag must be.
  bool signals = false;
  // It stands in a short loop that has no plain store, keeps its address, and branches on its value.
  bool polls = false;
  uint8_t loop_invalidates = 0;
  bool compares_and_swaps = false;
};

Coherence CoherenceOf(const isa::Program& program, isa::InstructionIndex index);

// For messages: what gives an access device scope, and what invalidates or writes back `caches`.
const char* DeviceScopeText(const isa::Target& target, const isa::Instruction& access);
const char* InvalidateText(const isa::Target& target, uint8_t caches);
const char* WriteBackText(uint8_t caches);

bool HasSeveralL2s(const isa::Target& target);

}  // namespace wavegate::races
