// Classes of instructions, and the patterns of --expect and --forbid. docs/inspect.md lists them.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "analyzers/verify/inspect/subject.h"
#include "wavegate/v1/code.pb.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::inspect {

// The one class that an instruction counts under in the mix, such as "matrix".
std::string ClassOf(const isa::Instruction& instruction);

// Refuses a regular expression: as a glob it would match nothing, and so forbid nothing.
absl::Status CheckPatterns(const v1::InspectOptions& options);

v1::Expectation Evaluate(const std::string& typed, bool forbidden, const Subject& subject);

}  // namespace wavegate::inspect
