// What the twins of twins.h hold in one workgroup's LDS, or in one wave's private memory.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "analyzers/emulator/core/machine.h"

namespace wavegate::races {

// Between them they are a NaN, a huge number of either sign in every float format, and every bit both ways.
inline constexpr std::array<emulator::Leftovers, 3> kTwins = {{{0xff, 0x00}, {0x7a, 0x7a}, {0xf5, 0xf5}}};

// Why twins differ in some place: nothing has written it, or else the number of the first read of such a
// place.
using Origin = uint16_t;
inline constexpr Origin kUnwritten = 0;
inline constexpr Origin kAgreed = 1;
inline constexpr Origin kFirstOrigin = 2;

class TwinMemory {
 public:
  using Values = std::array<uint8_t, kTwins.size()>;

  // Private memory, of which nothing is written yet.
  void Start(std::span<emulator::Vector> scratch);
  // LDS is kept track of here only once twins have stored different values there. Until then `is_unwritten`
  // tells.
  void Start(std::span<uint8_t> lds, std::function<bool(uint32_t)> is_unwritten);

  bool is_lds() const { return is_unwritten_ != nullptr; }
  bool is_tracked() const { return !origins_.empty(); }
  uint8_t& RealAt(uint32_t index) const { return real_[index]; }
  Origin OriginAt(uint32_t index) const {
    if (is_tracked()) return origins_[index];
    return is_unwritten_(index) ? kUnwritten : kAgreed;
  }
  // Where the twins do not agree.
  uint8_t ValueAt(uint32_t index, size_t twin) const;
  void Set(uint32_t index, Origin origin, Values values);

  // Calls body(lane, the byte as the lane addresses it, its index here).
  template <typename Body>
  void ForEachByte(const emulator::Access& access, Body body) const {
    emulator::ForEachLane(access.lanes, [&, is_lds = is_lds()](int lane) {
      for (uint32_t byte = access.offsets[lane]; byte < access.offsets[lane] + access.size; ++byte)
        body(lane, byte, is_lds ? byte : byte / 4 * sizeof(emulator::Vector) + 4 * lane + byte % 4);
    });
  }
  // For an access in which the twins agree, if the memory is tracked. Returns whether it reads where they do
  // not.
  bool Follow(const emulator::Access& access);

 private:
  std::span<uint8_t> real_;
  std::function<bool(uint32_t)> is_unwritten_;
  std::vector<Origin> origins_;
  std::vector<Values> values_;
};

}  // namespace wavegate::races
