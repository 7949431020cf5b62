// What the options of a check mean to each analysis.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/options.h"
#include "analyzers/races/run_options.h"
#include "analyzers/static/waits/static_pass.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::verify {

absl::StatusOr<object::OpenOptions> ToOpenOptions(const v1::CheckOptions& options);
waits::StaticOptions ToStaticOptions(const v1::CheckOptions& options, const object::Kernel& kernel);
races::RunOptions ToRunOptions(const v1::CheckOptions& options, int threads);

// Before it is decoded, and after.
absl::Status CheckKernelSize(const object::Kernel& kernel, const v1::CheckOptions& options);
absl::Status CheckKernelSize(const isa::Program& program, const v1::CheckOptions& options);

// Empty unless the name is mangled.
std::string Demangled(const std::string& name);
// Whether --kernel selects it.
bool MatchesGlobs(const object::Kernel& kernel, const v1::CheckOptions& options);

}  // namespace wavegate::verify
