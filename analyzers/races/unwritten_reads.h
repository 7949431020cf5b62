// Reads of device memory that nothing has written.
//
// Sound kernels make them too: a wide load takes in padding, or a value is loaded and then masked. So a read
// is a finding only if the dispatch stores something else when those bytes hold something else.
#pragma once

#include <map>

#include "analyzers/races/backup.h"
#include "analyzers/races/global_checker.h"

namespace wavegate::races {

struct UnwrittenRead {
  const emulator::Buffer* buffer;
  finding::Finding finding;
  // No byte that the lane read had been written, so it was no padding.
  bool is_whole;
};

// One for each buffer, by its address.
using UnwrittenReads = std::map<uint64_t, UnwrittenRead>;

// Ahead of the access, for a buffer that has `written`.
void NoteUnwrittenRead(const emulator::Wave& wave, const emulator::Buffer& buffer,
                       const emulator::Access& access, const GlobalChecker& global, UnwrittenReads& reads);

// With memory as it was before the dispatch: gives the buffer's unwritten bytes another value.
void Scramble(const emulator::Buffer& buffer, const Backup& backup);

// After the dispatch has run on those, with `global` listening.
bool ReachesMemory(const UnwrittenRead& read, const Backup& backup, const GlobalChecker& global);

}  // namespace wavegate::races
