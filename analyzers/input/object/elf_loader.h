// Turns an AMDGPU ELF file, linked or relocatable, into a CodeObject. Internal to object/.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/options.h"

namespace wavegate::object {

// Bytes, and whatever keeps them alive if the caller of Input::Open does not.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

// The target in an ELF file's header. Unimplemented if wavegate does not support the file, with a
// message that names what it is: "gfx803".
absl::StatusOr<isa::Target> ElfTarget(std::string_view elf);

// If the file has no descriptor, `bare_code` makes kernels of its code all the same.
enum class BareCode : uint8_t { kIgnore, kCheck };

absl::StatusOr<CodeObject> LoadElf(const SharedBytes& bytes, const OpenOptions& options, BareCode bare_code);

}  // namespace wavegate::object
