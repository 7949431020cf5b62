#include "analyzers/emulator/ops/spaces.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "analyzers/emulator/core/machine.h"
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

bool ApplyAtomic(const Request& request, LaneMask lanes, uint8_t* memory, const Vector& offsets) {
  bool changed = false;
  const auto read = [&](const uint8_t* bytes) {
    uint64_t value = 0;
    std::memcpy(&value, bytes, request.size);
    return value;
  };
  ForEachLane(lanes, [&](int lane) {
    uint8_t* data = request.data + lane * request.stride;
    const uint64_t old = read(memory + offsets[lane]);
    const uint64_t fresh =
        request.atomic->apply(old, read(data), request.atomic->compares ? read(data + request.size) : 0);
    changed = changed || fresh != old;
    std::memcpy(memory + offsets[lane], &fresh, request.size);
    std::memcpy(data, &old, request.size);
  });
  return changed;
}

// Returns whether memory may have changed.
bool Perform(const Request& request, LaneMask lanes, uint8_t* memory, const Vector& offsets) {
  if (request.action == Access::kAtomic) return ApplyAtomic(request, lanes, memory, offsets);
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

Access AccessOf(const Request& request, LaneMask lanes, const Vector& offsets) {
  return {request.action, lanes, offsets, request.size, request.data, request.stride};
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
    if (near == &machine.segments().image() && inside)
      throw Unmodelled{finding::Cause::kNotEmulated,
                       "replay does not model stores to a code object's variables"};
    stray.explanation = inside ? "That buffer is an input, which the kernel may only read."
                               : absl::StrCat("That buffer has ", near->bytes.size(), " bytes.");
  }
  machine.listener().Report(stray);
}

// A wave that reads again what it read last time lets the others run.
void NoteRead(Wave& wave, uint64_t address, const uint8_t* bytes, uint32_t size) {
  uint32_t value = 0;
  std::memcpy(&value, bytes, std::min(size, 4U));
  const uint64_t digest = address * 0x9e3779b97f4a7c15 + (uint64_t{wave.pc} << 32 | value);
  if (std::exchange(wave.recent_reads[wave.pc % wave.recent_reads.size()], digest) == digest)
    wave.state = Wave::kPolling;
}

}  // namespace

void AccessGlobal(Wave& wave, const Request& request, LaneMask lanes, const Addresses& addresses) {
  Machine& machine = *wave.group->machine;
  while (lanes != 0) {
    const int first = FirstLane(lanes);
    const Buffer* buffer = machine.memory().Near(addresses[first]);
    Vector offsets;
    LaneMask inside = 0;
    if (buffer != nullptr && buffer->bytes.size() >= request.size &&
        (buffer->writable || request.action == Access::kRead)) {
      if (buffer->bytes.size() > UINT32_MAX + uint64_t{1})
        throw Unmodelled{finding::Cause::kNotEmulated, "replay does not model a buffer of more than 4 GiB"};
      WithSimd(machine.simd(), [&, base = buffer->address, last = buffer->bytes.size() - request.size] {
        ForLanes(wave.lanes, [&](int lane) { offsets[lane] = addresses[lane] - base; });
        inside = lanes & LanesWhere(wave.lanes, [&](int lane) { return addresses[lane] - base <= last; });
      });
    }
    if (!HasLane(inside, first)) ReportStray(wave, request, first, addresses[first], buffer);
    lanes &= ~(inside | LaneMask{1} << first);
    if (inside == 0) continue;

    machine.listener().AccessesBuffer(wave, *buffer, AccessOf(request, inside, offsets));

    const bool changed = Perform(request, inside, buffer->bytes.data(), offsets);
    if (changed) machine.CountStore();
    const int lane = FirstLane(inside);
    if (buffer->writable && !changed)
      NoteRead(wave, addresses[lane], &buffer->bytes[offsets[lane]], request.size);
  }
}

void AccessLds(Wave& wave, const Request& request, LaneMask lanes, const Vector& offsets) {
  Machine& machine = *wave.group->machine;
  std::vector<uint8_t>& lds = wave.group->lds;
  LaneMask inside = 0;
  if (lds.size() >= request.size) {
    WithSimd(machine.simd(), [&, last = static_cast<uint32_t>(lds.size() - request.size)] {
      inside = lanes & LanesWhere(wave.lanes, [&](int lane) { return offsets[lane] <= last; });
    });
  }
  for (LaneMask outside = lanes & ~inside; outside != 0; outside &= outside - 1) {
    const int lane = FirstLane(outside);
    if (IsFarOutsideLds(machine.program().target, offsets[lane])) continue;
    finding::Finding stray = OutOfBounds(wave, request, lane, Space::kLds, offsets[lane]);
    // A read there is harmless until its zeroes are used, which validation shows.
    if (request.action == Access::kRead) stray.severity = Severity::kWarning;
    stray.explanation = absl::StrCat("The workgroup has ", lds.size(), " bytes of LDS.");
    machine.listener().Report(stray);
    break;
  }
  if (inside != 0 && machine.listener().AccessesLds(wave, AccessOf(request, inside, offsets)))
    Perform(request, inside, lds.data(), offsets);
}

void AccessScratch(Wave& wave, const Request& request, LaneMask lanes, const Vector& offsets) {
  if (request.action == Access::kAtomic && lanes != 0)
    throw Unmodelled{finding::Cause::kNotEmulated, "replay does not model atomics on private memory"};
  const auto move = [&](void* memory, uint8_t* data, size_t size) {
    std::memcpy(request.action == Access::kRead ? data : memory,
                request.action == Access::kRead ? memory : data, size);
  };
  bool uniform = false;
  WithSimd(wave.group->machine->simd(), [&] {
    uniform = (lanes & LanesWhere(wave.lanes, [&](int lane) { return offsets[lane] == offsets[0]; })) ==
              wave.all_lanes;
  });
  // A spill moves one register as a whole.
  if (uniform && request.size == 4 && request.stride == 4 && offsets[0] % 4 == 0 &&
      offsets[0] / 4 < wave.scratch.size()) {
    return move(&wave.scratch[offsets[0] / 4], request.data, 4 * wave.lanes);
  }
  ForEachLane(lanes, [&](int lane) {
    if (uint64_t{offsets[lane]} + request.size > 4 * wave.scratch.size()) {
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
