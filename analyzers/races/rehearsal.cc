#include "analyzers/races/rehearsal.h"

#include <ranges>

#include "absl/hash/hash.h"

namespace wavegate::races {

using emulator::Access;
using emulator::Wave;

void Rehearsal::Run(const emulator::Op& op, Wave& wave, std::optional<size_t> twin, TwinMemory& lds,
                    TwinMemory& scratch) {
  addresses = stored = 0;
  stored_in = nullptr;
  written.clear();
  first_read.reset();
  undo_.clear();
  twin_ = twin;
  lds_ = &lds;
  scratch_ = &scratch;
  try {
    wave.group->machine->Rehearse(op, wave, *this);
  } catch (const emulator::Unmodelled&) {
    // A jump to nowhere, say. If the real wave does the same, its own run stops the launch.
    ++addresses;
  }
  for (Byte& byte : written) byte.value = byte.memory->RealAt(byte.index);
  for (const Byte& byte : std::views::reverse(undo_)) byte.memory->RealAt(byte.index) = byte.value;
}

void Rehearsal::NoteAddresses(uint64_t memory, const Access& access) {
  addresses = absl::HashOf(addresses, memory, access.lanes, access.size);
  emulator::ForEachLane(access.lanes,
                        [&](int lane) { addresses = addresses * 0x100000001b3 + access.offsets[lane]; });
}

void Rehearsal::Prepare(TwinMemory& memory, const Access& access) {
  NoteAddresses(reinterpret_cast<uintptr_t>(&memory), access);
  if (access.action == Access::kRead && !twin_) return;
  memory.ForEachByte(access, [&](int lane, uint32_t byte, uint32_t index) {
    const Origin origin = access.action == Access::kWrite || !twin_ ? kAgreed : memory.OriginAt(index);
    if (access.action != Access::kRead || origin != kAgreed)
      undo_.push_back({&memory, index, memory.RealAt(index)});
    if (access.action != Access::kRead) written.push_back({&memory, index});
    if (origin == kAgreed) return;
    memory.RealAt(index) = memory.ValueAt(index, *twin_);
    if (!first_read) first_read = {&memory, origin, lane, byte};
  });
}

bool Rehearsal::AccessesLds(Wave& /*wave*/, const Access& access) {
  Prepare(*lds_, access);
  return true;
}

void Rehearsal::AccessesScratch(Wave& /*wave*/, const Access& access) { Prepare(*scratch_, access); }

bool Rehearsal::AccessesBuffer(Wave& /*wave*/, const emulator::Buffer& buffer, const Access& access) {
  NoteAddresses(buffer.address, access);
  if (access.action == Access::kRead) return true;
  stored_in = &buffer;
  // A compare-and-swap sends two values.
  const uint32_t size = access.action == Access::kAtomic ? std::max(access.size, access.stride) : access.size;
  emulator::ForEachLane(access.lanes, [&](int lane) {
    stored = absl::HashOf(stored, std::string_view(reinterpret_cast<const char*>(access.DataOf(lane)), size));
  });
  return false;
}

void Rehearsal::Report(const finding::Finding& finding) { addresses = absl::HashOf(addresses, finding.byte); }

}  // namespace wavegate::races
