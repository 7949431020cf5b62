// Reads a code object's MessagePack metadata. Internal to object/.
#pragma once

#include <span>

#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/elf_file.h"

namespace wavegate::object {

// Fills in what the notes say of each kernel. A linked Tensile library has one note per kernel.
absl::Status ReadMetadata(const Elf& elf, std::span<Kernel> kernels);

}  // namespace wavegate::object
