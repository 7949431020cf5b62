// What to tell the author of a source that cannot be assembled as it stands. Internal to object/.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "analyzers/input/mc/assembler.h"

namespace wavegate::object {

// The assembler takes "#ifdef" for a comment, and would check both arms as if they ran.
absl::Status RefusePreprocessorLines(std::string_view source, const std::string& included_name);

absl::Status RefuseVersion2Source();

// The processors that take the source, with one for each generation of RDNA: "gfx906, gfx908". Empty if the
// source is too long to try them all.
std::string TargetsThatAssemble(std::string_view source, mc::AssemblerOptions options);

}  // namespace wavegate::object
