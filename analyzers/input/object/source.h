// Turns assembly source, a whole file or a bare snippet, into a CodeObject. Internal to object/.
#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/options.h"

namespace wavegate::object {

// An .include finds the sibling of that name.
absl::StatusOr<CodeObject> LoadSource(const InputFile& file, std::span<const InputFile> siblings,
                                      const OpenOptions& options);

}  // namespace wavegate::object
