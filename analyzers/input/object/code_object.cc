#include "analyzers/input/object/code_object.h"

#include <algorithm>

namespace wavegate::object {

std::span<const TextInstruction> CodeObject::TextIn(uint64_t address, uint64_t size) const {
  return {std::ranges::lower_bound(text_instructions, address, {}, &TextInstruction::address),
          std::ranges::lower_bound(text_instructions, address + size, {}, &TextInstruction::address)};
}

std::span<const uint64_t> CodeObject::OmissionsIn(const Kernel& kernel) const {
  return {std::ranges::lower_bound(omissions, kernel.address),
          std::ranges::lower_bound(omissions, kernel.address + kernel.size)};
}

const PlacedSection* CodeObject::SectionAt(uint64_t address) const {
  const auto next = std::ranges::upper_bound(placed_sections, address, {}, &PlacedSection::address);
  return next == placed_sections.begin() ? nullptr : &*std::prev(next);
}

uint64_t CodeObject::PrintedAddress(uint64_t address) const {
  const PlacedSection* section = SectionAt(address);
  return section == nullptr ? address : address - section->address + section->printed_address;
}

}  // namespace wavegate::object
