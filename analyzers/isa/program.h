// One kernel's code, with the functions that it may call. Analyses name an instruction by its index here.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyzers/isa/instruction.h"
#include "analyzers/isa/target.h"

namespace wavegate::isa {

using InstructionIndex = uint32_t;

struct Program {
  Target target;
  int wave_size = 64;
  // In address order. Whoever decoded the instructions owns them.
  std::vector<const Instruction*> instructions;
  std::vector<uint64_t> addresses;
  // Where a wave may start. A kernel that preloads its arguments has a second entry, 256 bytes on.
  std::vector<InstructionIndex> entries;

  InstructionIndex size() const { return static_cast<InstructionIndex>(instructions.size()); }
  const Instruction& operator[](InstructionIndex index) const { return *instructions[index]; }
  uint64_t AddressAfter(InstructionIndex index) const { return addresses[index] + instructions[index]->size; }

  // Whether the next index is also the next instruction in memory.
  bool FallsThrough(InstructionIndex index) const {
    return index + 1 < size() && addresses[index + 1] == AddressAfter(index);
  }

  // Empty unless an instruction starts at `address`.
  std::optional<InstructionIndex> IndexOf(uint64_t address) const {
    const auto found = std::ranges::lower_bound(addresses, address);
    if (found == addresses.end() || *found != address) return std::nullopt;
    return static_cast<InstructionIndex>(found - addresses.begin());
  }

  std::optional<InstructionIndex> BranchTarget(InstructionIndex index) const {
    return IndexOf(AddressAfter(index) + instructions[index]->branch_offset);
  }
};

}  // namespace wavegate::isa
