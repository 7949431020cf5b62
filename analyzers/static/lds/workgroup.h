// What the analysis is told of a launch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "analyzers/isa/kernel_descriptor.h"

namespace wavegate::lds {

struct Workgroup {
  isa::KernelDescriptor descriptor;
  size_t entry = 0;  // Which of the graph's entries its waves start at.
  std::array<uint32_t, 3> block{1, 1, 1};
  // If not, `block` is the most that it can be in one dimension, and the kernel reads its size as an unknown.
  bool is_size_known = true;
  // The size is only the most that the kernel allows, so a launch may have fewer.
  bool is_maximum = false;
  // If not, `block` is one row, which holds only if no access depends on a work-item's y or z.
  bool is_shape_known = true;
  std::optional<uint32_t> dynamic_lds_bytes;

  // Where the runtime puts these among the kernel's arguments, if it does.
  std::array<std::optional<uint32_t>, 3> group_size_at;
  std::array<std::optional<uint32_t>, 3> block_count_at;
  std::optional<uint32_t> dynamic_lds_size_at;

  uint32_t items() const { return block[0] * block[1] * block[2]; }
};

}  // namespace wavegate::lds
