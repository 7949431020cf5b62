#include "analyzers/races/unwritten_reads.h"

#include "analyzers/emulator/core/written_bytes.h"

namespace wavegate::races {
namespace {

// Huge or a NaN in every format, so that no sum or maximum hides it.
constexpr uint8_t kScrambled = 0x7f;

// A new block holds zeroes, so any other value is one that the host has stored through the pointer.
bool IsUnwritten(const emulator::Buffer& buffer, uint32_t byte) {
  return buffer.bytes[byte] == 0 && !buffer.written->Has(byte);
}

}  // namespace

void NoteUnwrittenRead(const emulator::Wave& wave, const emulator::Buffer& buffer,
                       const emulator::Access& access, const GlobalChecker& global, UnwrittenReads& reads) {
  const auto known = reads.find(buffer.address);
  bool has_whole = known != reads.end() && known->second.is_whole;
  emulator::ForEachLane(access.lanes, [&](int lane) {
    const uint32_t first = access.offsets[lane];
    const uint32_t last = first + access.size - 1;
    if (has_whole || (buffer.written->HasPageOf(first) && buffer.written->HasPageOf(last))) return;
    uint32_t count = 0;
    uint32_t lowest = 0;
    for (uint32_t done = access.size; done-- > 0;) {
      if (!IsUnwritten(buffer, first + done) || global.HasWritten(buffer, first + done)) continue;
      ++count;
      lowest = first + done;
    }
    has_whole = count == access.size;
    if (count == 0 || (!has_whole && reads.contains(buffer.address))) return;
    reads.insert_or_assign(
        buffer.address,
        UnwrittenRead{&buffer,
                      {.kind = finding::Kind::kGlobalUninitialized,
                       .consumer = wave.pc,
                       .space = finding::Space::kGlobal,
                       .byte = lowest,
                       .buffer = buffer.name,
                       .occurrence = {{.consumer = wave.id(), .lane = static_cast<uint32_t>(lane)}}},
                      has_whole});
  });
}

void Scramble(const emulator::Buffer& buffer, const Backup& backup) {
  for (const uint32_t page : backup.PagesOf(buffer)) {
    const uint64_t first = uint64_t{page} * BufferShadow::kPageBytes;
    for (uint64_t byte = first; byte < std::min(first + BufferShadow::kPageBytes, buffer.bytes.size());
         ++byte) {
      if (IsUnwritten(buffer, byte)) buffer.bytes[byte] = kScrambled;
    }
  }
}

bool ReachesMemory(const UnwrittenRead& read, const Backup& backup, const GlobalChecker& global) {
  return !backup
              .Differences([&](Backup::Place place, uint8_t usual) {
                const bool is_as_it_was_read = usual == 0 && place.buffer->bytes[place.byte] == kScrambled;
                return !is_as_it_was_read || (read.is_whole && global.HasWritten(*place.buffer, place.byte));
              })
              .empty();
}

}  // namespace wavegate::races
