// Which scalar registers hold which of the kernel's arguments.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "analyzers/isa/kernel_descriptor.h"
#include "analyzers/static/cfg/graph.h"

namespace wavegate::paths {

struct KernelArguments {
  isa::KernelDescriptor descriptor;
  // The 32-bit values that a finding may name, by offset.
  std::map<uint32_t, std::string> names;
};

struct HeldArgument {
  isa::Register reg;
  uint32_t offset;
  // On some path the kernel has put a constant or a loaded value in its place. A GEMM clears K so when alpha
  // is 0.
  bool may_be_replaced;
};

// By node: the named arguments that registers hold at its end.
std::vector<std::vector<HeldArgument>> FindHeldArguments(const cfg::Graph& graph,
                                                         const KernelArguments& arguments);

}  // namespace wavegate::paths
