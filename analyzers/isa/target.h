// The processors that wavegate knows.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace wavegate::isa {

// Processors of one generation share their hazard rules. Later generations compare greater.
enum class Generation : uint8_t {
  kGfx9,  // gfx900, gfx906 and Hygon DCU
  kGfx908,
  kGfx90a,
  kGfx942,
  kGfx950,
  kGfx103,
  kGfx11,
  kGfx115,
  kGfx12,
  kGfx1250,
};

struct Processor {
  std::string_view name;
  // EF_AMDGPU_MACH, the low byte of e_flags; 0 where LLVM has no decoder and only text is read.
  uint8_t elf_machine;
  Generation generation;
  uint32_t lds_bytes;  // The most that one workgroup can have.
};

std::span<const Processor> Processors();
const Processor* FindProcessor(uint8_t elf_machine);

enum class Feature : uint8_t { kAny, kOff, kOn };

struct Target {
  const Processor* processor = nullptr;
  Feature xnack = Feature::kAny;
  Feature sramecc = Feature::kAny;

  Generation generation() const { return processor->generation; }
  bool IsGfx9() const { return generation() <= Generation::kGfx950; }
  bool IsGfx11() const { return generation() == Generation::kGfx11 || generation() == Generation::kGfx115; }
  // LDS is allocated, and its addresses are checked, in blocks of this many bytes.
  uint32_t LdsGranule() const { return generation() == Generation::kGfx950 ? 1280 : 512; }
  int DefaultWaveSize() const { return IsGfx9() ? 64 : 32; }
  // The same processor, with no feature that one turns on and the other off.
  bool CompatibleWith(const Target& other) const;
  // The target itself or, if LLVM lacks it, the one whose encodings LLVM uses in its place.
  Target StandIn() const;
  // The target id, such as "gfx90a:sramecc+:xnack-".
  std::string Name() const;
};

// Reads a target id. An unknown processor is InvalidArgument, and the message lists the known ones.
absl::StatusOr<Target> ParseTarget(std::string_view id);

// The target id that ends a longer name, such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". Empty if none
// does.
std::string_view TargetIdIn(std::string_view name);

}  // namespace wavegate::isa
