// Kernels from other generators, such as Triton and aiter, which TensileLite launches as their CustomKernel
// description says. It stands in the kernel's custom.config and in the .dat file.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/run.h"

namespace wavegate::tensile {

struct OutsideDescription {
  struct Argument {
    std::string type;      // Such as "address" or "uint32".
    std::string semantic;  // Such as "AddressA".
    int64_t padding = 0;   // Bytes after it.
    int64_t index = 0;
  };
  std::vector<Argument> arguments;
  std::array<int64_t, 3> tile{};
  std::array<int64_t, 3> threads{};
  std::array<std::string, 3> grid;
};

// Sets the solution's launch and tile, and fixes whatever the kernel has no argument for. Its argument
// version must be known.
void DescribeOutsideKernel(const OutsideDescription& description, Solution& solution);

// Sets the grid, the block and the arguments that only such kernels take.
absl::Status SetOutsideLaunch(const Run& run, launch::Launch& launch, Arguments& arguments);

}  // namespace wavegate::tensile
