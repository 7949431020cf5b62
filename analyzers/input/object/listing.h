// Turns the output of llvm-objdump -d or dccobjdump into a CodeObject. Internal to object/.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/options.h"

namespace wavegate::object {

absl::StatusOr<CodeObject> LoadListing(std::string_view pasted, const OpenOptions& options);

}  // namespace wavegate::object
