// Lays a code object's sections out in memory and applies its relocations, as a linker and loader would.
// Internal to object/.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzers/input/object/elf_file.h"
#include "analyzers/input/object/options.h"

namespace wavegate::object {

struct Image {
  std::vector<uint8_t> bytes;
  // By section index. Empty for a section that is not loaded.
  std::vector<std::optional<uint64_t>> section_addresses;
  // The addresses that relocations stored as data, sorted.
  std::vector<uint64_t> stored_addresses;
  // As CodeObject has them.
  uint64_t writable_from = UINT64_MAX;
  std::vector<uint64_t> pointers;

  // Empty for a symbol that no loaded section defines.
  std::optional<uint64_t> AddressOf(const Elf& elf, const ElfSymbol& symbol) const;
};

// A reference to an undefined symbol is left pointing outside the image.
absl::StatusOr<Image> LoadImage(const Elf& elf, const Limit& limit);

}  // namespace wavegate::object
