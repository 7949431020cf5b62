// One numbering for every register, so that an analysis can index a flat array.
#pragma once

#include <cstdint>
#include <string>

namespace wavegate::isa {

using Register = uint16_t;

inline constexpr Register kSgpr0 = 0;
inline constexpr Register kFlatScratch = 102;  // gfx9 only; later targets have s102 to s105 here.
inline constexpr Register kXnackMask = 104;
inline constexpr Register kVcc = 106;
inline constexpr Register kTtmp0 = 108;
inline constexpr Register kM0 = 124;
inline constexpr Register kExec = 126;
inline constexpr Register kScc = 128;
inline constexpr Register kScalarRegisters = 129;
inline constexpr Register kAgpr0 = 256;
inline constexpr Register kVgpr0 = 512;
inline constexpr Register kRegisters = kVgpr0 + 1024;  // Only gfx1250 goes past v255.

constexpr bool IsVector(Register reg) { return reg >= kAgpr0; }

// The 16-bit halves of a register, as a mask.
enum Halves : uint8_t { kLowHalf = 1, kHighHalf = 2, kBothHalves = 3 };

struct RegisterRange {
  Register first = 0;
  uint16_t count = 0;

  constexpr int end() const { return first + count; }
  constexpr bool Contains(Register reg) const { return reg >= first && reg < end(); }
  constexpr bool Overlaps(RegisterRange other) const { return first < other.end() && other.first < end(); }
  bool operator==(const RegisterRange&) const = default;
};

// As the assembler spells it: "v8", "s[4:7]", "vcc".
std::string RegisterName(RegisterRange range);

}  // namespace wavegate::isa
