// The wave state that changes what later instructions mean.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "analyzers/isa/traits.h"

namespace wavegate::cfg {

struct Mode {
  // s_setvskip: vector instructions are not issued.
  bool skips_vector = false;
  // SCHED_MODE 2 on gfx12: the hardware no longer orders VALU against memory instructions.
  bool expert_scheduling = false;
  // s_set_gpr_idx_on: a bit for each isa::Slot whose VGPR is offset by M0.
  uint8_t indexed_slots = 0;
  // s_set_vgpr_msb: two bits for each isa::Slot, which pick a bank of 256 VGPRs.
  uint8_t banks = 0;

  uint32_t Key() const { return std::bit_cast<uint32_t>(*this); }
  bool Skips(const isa::Instruction& instruction) const { return skips_vector && instruction.IsVector(); }

  // The physical registers of `access`, before any index is added.
  isa::RegisterRange Registers(const isa::RegisterAccess& access) const {
    if (banks == 0 || access.reg.first < isa::kVgpr0) return access.reg;
    const int bank = banks >> (2 * access.slot) & 3;
    return {static_cast<isa::Register>(access.reg.first + 256 * bank), access.reg.count};
  }

  // Whether M0 is added to the register's number.
  bool IsIndexed(const isa::Instruction& instruction, const isa::RegisterAccess& access) const {
    if ((instruction.indexed_slots >> access.slot & 1) != 0) return true;
    return (indexed_slots >> access.slot & 1) != 0 && access.reg.first >= isa::kVgpr0 &&
           instruction.family == isa::Family::kVectorAlu;
  }

  // Leaves `skips_vector` alone, since s_setvskip may go either way.
  Mode After(const isa::Instruction& instruction) const;
};

inline bool ChangesMode(const isa::Instruction& instruction) { return Is(instruction, isa::kSetsMode); }
// What an s_setvskip of two constants sets.
std::optional<bool> ConstantVectorSkip(const isa::Instruction& instruction);

}  // namespace wavegate::cfg
