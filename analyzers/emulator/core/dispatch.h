// One launch of one kernel.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "analyzers/isa/kernel_descriptor.h"
#include "analyzers/isa/program.h"

namespace wavegate::emulator {

struct Dispatch {
  const isa::Program* program = nullptr;
  isa::KernelDescriptor descriptor;
  // The code object as loaded from address 0, for constants that the code reaches through s_getpc_b64.
  std::span<const uint8_t> image;
  std::array<uint32_t, 3> grid{1, 1, 1};  // In workgroups.
  std::array<uint32_t, 3> block{1, 1, 1};
  uint32_t dynamic_lds_bytes = 0;
  // The whole kernel argument segment, hidden arguments included.
  std::span<const uint8_t> arguments;
};

}  // namespace wavegate::emulator
