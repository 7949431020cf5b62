// The launch of a Tensile GEMM kernel itself: its grid, its workspace and the arguments that schedule its
// work.
#pragma once

#include "absl/status/statusor.h"
#include "analyzers/launch/plan/plan.h"
#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/run.h"

namespace wavegate::tensile {

// `arguments` describe the problem. Adds the scratch buffers to the plan, but not the launch.
absl::StatusOr<launch::Launch> MakeGemmLaunch(const Run& run, Arguments arguments, launch::Plan& plan);

}  // namespace wavegate::tensile
