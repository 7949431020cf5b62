// Source lines from a binary's DWARF. Internal to object/.
#pragma once

#include <memory>
#include <vector>

#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/elf_file.h"
#include "analyzers/input/object/elf_loader.h"

namespace wavegate::object {

// Null if the file has no line table. Nothing is parsed until the first lookup.
std::shared_ptr<const SourceMap> ReadLineTables(const Elf& elf, const SharedBytes& bytes,
                                                const std::vector<PlacedSection>& placed_sections);

}  // namespace wavegate::object
