#include "analyzers/emulator/ops/spaces.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "analyzers/emulator/core/machine.h"
#include "analyzers/isa/hidden_arguments.h"
#include "analyzers/isa/lds_addressing.h"

namespace wavegate::emulator {
namespace {

using finding::Severity;
using finding::Space;

template <uint32_t kSize>
void Copy(const Request& request, LaneMask lanes, uint8_t* memory, const Vector& offsets) {
  const uint32_t size = kSize == 0 ? request.size : kSize;
  uint8_t* data = request.data;
  const size_t stride = request.stride;
  if (request.action == Access::kRead) {
    ForEachLane(lanes, [&](int lane) { std::memcpy(data + lane * stride, memory + offsets[lane], size); });
  } else {
    ForEachLane(lanes, [&](int lane) { std::memcpy(memory + offsets[lane], data + lane * stride, size); });
  }
}

uint64_t ValueAt(const uint8_t* bytes, uint32_t size) {
  uint64_t value = 0;
  if (size == 4) {
    std::memcpy(&value, bytes, 4);
  } else if (size >= 8) {
    std::memcpy(&value, bytes, 8);
  } else {
    std::memcpy(&value, bytes, size);
  }
  return value;
}

// The usual sizes are copied in place, with no call to the C library.
WAVEGATE_INLINE inline void CopyRun(uint8_t* to, const uint8_t* from, size_t bytes) {
  if (bytes == sizeof(Vector)) {
    std::memcpy(to, from, sizeof(Vector));
  } else {
    std::memcpy(to, from, bytes);
  }
}

// Waves walk a buffer in order, but too slowly for the host to see the pattern.
void FetchAhead(const Buffer& buffer, const Access& access) {
  constexpr size_t kDistance = 1024;
  constexpr size_t kCacheLine = 64;
  const size_t end = std::min(size_t{access.spread.highest} + kDistance, buffer.bytes.size());
  for (size_t byte = size_t{access.spread.lowest} + kDistance; byte < end; byte += kCacheLine)
    __builtin_prefetch(&buffer.bytes[byte]);
}

// Returns whether memory may have changed.
bool Perform(const Request& request, const Access& access, uint8_t* memory) {
  const LaneMask lanes = access.lanes;
  const Vector& offsets = access.offsets;
  if (request.action == Access::kAtomic) {
    const auto apply = access.is_indivisible ? request.atomic->apply_indivisibly : request.atomic->apply;
    return apply({lanes, memory, offsets, request.data, request.stride});
  }
  if (const Spread& spread = access.spread;
      spread.is_contiguous && (request.stride == request.size || spread.lowest == spread.highest)) {
    uint8_t* data = request.data + FirstLane(lanes) * request.stride;
    const size_t bytes = size_t{spread.highest - spread.lowest} + request.size;
    if (request.action == Access::kRead) {
      CopyRun(data, memory + spread.lowest, bytes);
    } else {
      CopyRun(memory + spread.lowest, data, bytes);
    }
    return request.action == Access::kWrite;
  }
  static constexpr auto kBySize = [] {
    std::array<decltype(&Copy<0>), 17> copies{};
    copies.fill(Copy<0>);
    copies[1] = Copy<1>;
    copies[2] = Copy<2>;
    copies[4] = Copy<4>;
    copies[8] = Copy<8>;
    copies[12] = Copy<12>;
    copies[16] = Copy<16>;
    return copies;
  }();
  kBySize[request.size < kBySize.size() ? request.size : 0](request, lanes, memory, offsets);
  return request.action == Access::kWrite;
}

// The lanes of an access that are in bounds.
struct Inside {
  LaneMask lanes = 0;
  Spread spread{};
};

// Of `lanes`, those whose offsets are at most `last`.
WAVEGATE_INLINE inline Inside Within(const Wave& wave, LaneMask lanes, const Vector& offsets, uint32_t size,
                                     uint32_t last) {
#pragma clang loop unroll(disable)
  while (lanes != 0) {
    const Spread spread = SpreadOf(wave.lanes, lanes, offsets, size);
    if (spread.highest <= last) [[likely]]
      return {lanes, spread};
    lanes &= LanesWhere(wave.lanes, [&](int lane) { return offsets[lane] <= last; });
  }
  return {};
}

Inside WithinBytes(const Wave& wave, LaneMask lanes, const Vector& offsets, uint32_t size, size_t bytes) {
  Inside inside;
  if (lanes == 0 || bytes < size) return inside;
  WithSimd(wave.group->machine->simd(), [&] { inside = Within(wave, lanes, offsets, size, bytes - size); });
  return inside;
}

// Also fills in `offsets`. The buffer has room for `size` bytes, and at most 4 GiB.
Inside WithinBuffer(const Wave& wave, LaneMask lanes, const Addresses& addresses, uint32_t size,
                    const Buffer& buffer, Vector& offsets) {
  const uint64_t last = buffer.bytes.size() - size;
  Inside inside;
  if ((lanes & (lanes - 1)) == 0) {
    const uint64_t distance = addresses[FirstLane(lanes)] - buffer.address;
    const uint32_t offset = offsets[FirstLane(lanes)] = distance;
    return distance <= last ? Inside{lanes, {offset, offset, offset | size, true}} : inside;
  }
  WithSimd(wave.group->machine->simd(), [&, base = buffer.address] {
    Vector beyond;
    ForLanes(wave.lanes, [&](int lane) {
      offsets[lane] = addresses[lane] - base;
      beyond[lane] = (addresses[lane] - base) >> 32;
    });
    inside = Within(wave, lanes & ~NonzeroLanes(wave.lanes, beyond), offsets, size, last);
  });
  return inside;
}

Access AccessOf(const Request& request, const Inside& inside, uint8_t* memory, const Vector& offsets) {
  Access access{request.action, inside.lanes, offsets,       request.size,
                inside.spread,  request.data, request.stride};
  if (request.action == Access::kAtomic)
    access.changes = request.atomic->changes({inside.lanes, memory, offsets, request.data, request.stride});
  return access;
}

finding::Finding OutOfBounds(const Wave& wave, const Request& request, int lane, Space space, uint64_t byte) {
  return {.kind = finding::Kind::kOutOfBounds,
          .consumer = wave.pc,
          .consumer_writes = request.action != Access::kRead,
          .space = space,
          .byte = byte,
          .occurrence = {{.consumer = wave.id(), .lane = static_cast<uint32_t>(lane)}}};
}

[[gnu::cold]] void ReportStray(const Wave& wave, const Request& request, int lane, uint64_t address,
                               const Buffer* near) {
  const Machine& machine = *wave.group->machine;
  finding::Finding stray = OutOfBounds(wave, request, lane, Space::kGlobal, address);
  if (near == nullptr) {
    stray.explanation = "The address is far from every buffer.";
  } else if (address < near->address) {
    stray.explanation =
        absl::StrCat("That is ", near->address - address, " bytes before the start of ", near->name, ".");
  } else {
    stray.byte = address - near->address;
    stray.buffer = near->name;
    const bool inside = stray.byte + request.size <= near->bytes.size();
    stray.explanation =
        inside ? "That buffer is an input, which the kernel may only read."
               : absl::StrCat("That buffer has ", near->bytes.size() + near->freed_bytes, " bytes.");
    if (stray.byte < near->freed_bytes) {
      stray.kind = finding::Kind::kUseAfterFree;
      stray.explanation.clear();
    }
  }
  machine.listener().Report(stray);
}

// `era` is something that a wait cannot outlast. If `may_take_turns`, the instruction may be polling several
// places in turn.
void NoteRead(Wave& wave, Access& access, const uint8_t* memory, uint64_t era, bool may_take_turns) {
  Machine& machine = *wave.group->machine;
  if (access.action == Access::kWrite || machine.is_rehearsing()) return;
  if (access.action == Access::kAtomic && machine.program()[wave.pc].destinations == 0) return;
  const auto found = [&](int lane) {
    const uint32_t offset = access.offsets[lane];
    const uint64_t last = access.size > 8 ? ValueAt(memory + offset + access.size - 8, 8) : 0;
    return ValueAt(memory + offset, access.size) + ((era << 32 | offset) + last * 3) * 0xff51afd7ed558ccd;
  };
  const int first = FirstLane(access.lanes);
  const uint64_t place = may_take_turns ? access.offsets[first] : 0;
  const auto all = [&] {
    uint64_t digest = 0;
    ForEachLane(access.lanes, [&](int lane) { digest = digest * 31 + found(lane); });
    return digest;
  };
  const RecentReads::Streak streak = wave.recent_reads.Note(place << 22 ^ wave.pc, found(first), all);
  // An atomic that gets its way, such as the one that takes a lock, is not waiting.
  if (streak.repeats > 0 && (streak.has_ended || access.changes == 0))
    machine.NoteStreak(wave, streak, access);
}

// The runtime's own memory, which no check concerns. Returns false for any other address.
[[gnu::cold]] bool AccessService(Wave& wave, const Request& request, int lane, uint64_t address) {
  if (address - isa::kHeapAddress < isa::kServiceBytes)
    throw Unmodelled{finding::Cause::kNotEmulated, "replay does not model malloc or new in a kernel"};
  if (address - isa::kPrintBufferAddress < isa::kServiceBytes)
    throw Unmodelled{finding::Cause::kNotEmulated, "replay does not model -mprintf-kind=buffered"};
  if (address - isa::kHostCallAddress >= isa::kServiceBytes) return false;
  Machine& machine = *wave.group->machine;
  if (machine.is_rehearsing()) return true;
  const std::span<uint8_t> bytes = machine.host_calls().bytes();
  Vector offsets;
  offsets[lane] = address - isa::kHostCallAddress;
  if (offsets[lane] + request.size > bytes.size()) return false;
  const Inside inside{LaneMask{1} << lane, SpreadOf(wave.lanes, LaneMask{1} << lane, offsets, request.size)};
  if (Perform(request, AccessOf(request, inside, bytes.data(), offsets), bytes.data())) machine.CountStore();
  machine.host_calls().Serve();
  return true;
}

bool Allows(const Buffer& buffer, const Request& request) {
  return buffer.bytes.size() >= request.size && (buffer.writable || request.action == Access::kRead);
}

void AccessBuffer(Wave& wave, const Request& request, const Buffer& buffer, const Inside& inside,
                  const Vector& offsets) {
  Machine& machine = *wave.group->machine;
  Access access = AccessOf(request, inside, buffer.bytes.data(), offsets);
  access.is_indivisible =
      request.action == Access::kAtomic &&
      (reinterpret_cast<uintptr_t>(buffer.bytes.data()) | inside.spread.alignment) % request.size == 0;
  if (access.spread.is_contiguous) FetchAhead(buffer, access);
  if (buffer.writable) {
    const bool is_coherent = request.atomic != nullptr || machine.program()[wave.pc].caches.bypasses != 0;
    NoteRead(wave, access, buffer.bytes.data(), buffer.index, is_coherent);
  }
  if (machine.listener().AccessesBuffer(wave, buffer, access) &&
      Perform(request, access, buffer.bytes.data()))
    machine.CountStore();
}

}  // namespace

void AccessGlobal(Wave& wave, const Request& request, LaneMask lanes, const Addresses& addresses) {
  Machine& machine = *wave.group->machine;
  while (lanes != 0) {
    const int first = FirstLane(lanes);
    const Buffer* buffer = machine.memory().Near(addresses[first]);
    Vector offsets;
    Inside inside;
    if (buffer != nullptr && Allows(*buffer, request)) {
      if (buffer->bytes.size() > UINT32_MAX + uint64_t{1})
        throw Unmodelled{finding::Cause::kNotEmulated, "replay does not model a buffer of more than 4 GiB"};
      inside = WithinBuffer(wave, lanes, addresses, request.size, *buffer, offsets);
    }
    if (!HasLane(inside.lanes, first) && !AccessService(wave, request, first, addresses[first]))
      ReportStray(wave, request, first, addresses[first], buffer);
    lanes &= ~(inside.lanes | LaneMask{1} << first);
    if (inside.lanes != 0) AccessBuffer(wave, request, *buffer, inside, offsets);
  }
}

void AccessGlobal(Wave& wave, const Request& request, LaneMask lanes, uint64_t base,
                  const Vector& distances) {
  if (lanes == 0) return;
  const Machine& machine = *wave.group->machine;
  // Nearly always, every lane is within the buffer that the first is in.
  const Buffer* buffer = machine.memory().Near(base + distances[FirstLane(lanes)]);
  if (buffer != nullptr && Allows(*buffer, request) && buffer->bytes.size() <= UINT32_MAX) {
    const auto start = static_cast<int64_t>(base - buffer->address);
    Vector offsets;
    Spread spread{};
    WithSimd(machine.simd(), [&, low = static_cast<uint32_t>(start)] {
      ForLanes(wave.lanes, [&](int lane) { offsets[lane] = distances[lane] + low; });
      spread = SpreadOf(wave.lanes, lanes, offsets, request.size);
    });
    const bool has_wrapped = start > spread.lowest || start <= spread.highest - (int64_t{1} << 32);
    if (!has_wrapped && spread.highest <= buffer->bytes.size() - request.size)
      return AccessBuffer(wave, request, *buffer, {lanes, spread}, offsets);
  }
  Addresses addresses;
  ForLanes(wave.lanes, [&](int lane) { addresses[lane] = base + distances[lane]; });
  AccessGlobal(wave, request, lanes, addresses);
}

void AccessLds(Wave& wave, const Request& request, LaneMask lanes, const Vector& offsets) {
  Machine& machine = *wave.group->machine;
  std::vector<uint8_t>& lds = wave.group->lds;
  const Inside inside = WithinBytes(wave, lanes, offsets, request.size, lds.size());
  for (LaneMask outside = lanes & ~inside.lanes; outside != 0; outside &= outside - 1) {
    const int lane = FirstLane(outside);
    if (IsFarOutsideLds(machine.program().target, offsets[lane])) continue;
    finding::Finding stray = OutOfBounds(wave, request, lane, Space::kLds, offsets[lane]);
    // A read there is harmless until its zeroes are used, which validation shows.
    if (request.action == Access::kRead) stray.severity = Severity::kWarning;
    stray.explanation = absl::StrCat("The workgroup has ", lds.size(), " bytes of LDS.");
    machine.listener().Report(stray);
    break;
  }
  if (inside.lanes == 0) return;
  Access access = AccessOf(request, inside, lds.data(), offsets);
  // A loop that holds a barrier shares its condition through that, and is no wait.
  NoteRead(wave, access, lds.data(), wave.barriers_passed,
           offsets[FirstLane(inside.lanes)] == offsets[LastLane(inside.lanes)]);
  if (machine.listener().AccessesLds(wave, access)) Perform(request, access, lds.data());
}

void AccessScratch(Wave& wave, const Request& request, LaneMask lanes, const Vector& offsets) {
  if (request.action == Access::kAtomic && lanes != 0)
    throw Unmodelled{finding::Cause::kNotEmulated, "replay does not model atomics on private memory"};
  const auto move = [&](void* memory, uint8_t* data, size_t size) {
    std::memcpy(request.action == Access::kRead ? data : memory,
                request.action == Access::kRead ? memory : data, size);
  };
  const Inside inside = WithinBytes(wave, lanes, offsets, request.size, 4 * wave.scratch.size());
  const bool uniform = inside.lanes == wave.all_lanes && inside.spread.lowest == inside.spread.highest;
  if (inside.lanes != 0)
    wave.group->machine->listener().AccessesScratch(wave, AccessOf(request, inside, nullptr, offsets));
  // A spill moves one register as a whole.
  if (uniform && request.size == 4 && request.stride == 4 && offsets[0] % 4 == 0 &&
      offsets[0] / 4 < wave.scratch.size()) {
    return move(&wave.scratch[offsets[0] / 4], request.data, 4 * wave.lanes);
  }
  ForEachLane(lanes, [&](int lane) {
    if (!HasLane(inside.lanes, lane)) {
      finding::Finding stray = OutOfBounds(wave, request, lane, Space::kGlobal, offsets[lane]);
      stray.buffer = "private memory";
      stray.explanation = absl::StrCat("A work-item has ", 4 * wave.scratch.size(), " bytes of it.");
      return wave.group->machine->listener().Report(stray);
    }
    for (uint32_t done = 0; done < request.size;) {
      const uint32_t byte = offsets[lane] + done;
      const uint32_t run = std::min(request.size - done, 4 - byte % 4);
      move(reinterpret_cast<uint8_t*>(&wave.scratch[byte / 4][lane]) + byte % 4,
           request.data + lane * request.stride + done, run);
      done += run;
    }
  });
}

}  // namespace wavegate::emulator
