// The workgroup barrier. Waves pair up by how many barriers they have signalled, not by address.
#pragma once

#include "analyzers/emulator/core/wave.h"

namespace wavegate::emulator {

// Returns whether the wave is the first to arrive.
bool SignalBarrier(Wave& wave);
// Leaves the wave kAtBarrier. The scheduler calls TryToPassBarrier when its turn comes.
void WaitAtBarrier(Wave& wave);
void TryToPassBarrier(Wave& wave);
// The wave runs its instruction again until `waves` have reached it.
void WaitAtGridBarrier(Wave& wave, uint64_t waves);
void EndWave(Wave& wave);

}  // namespace wavegate::emulator
