// Stream-K and persistent kernels, which run on a grid of any size and share out the tiles among themselves.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/run.h"

namespace wavegate::tensile {

// Unimplemented for atomic Stream-K.
absl::StatusOr<Sharing> UsualSharing(const Solution& solution, const object::Kernel& kernel);

// Whether null flags make the kernel leave its parts for a second kernel.
bool CanShareParts(const Run& run);

// The grid when none is given: the GPU's, unless there is too little work for it.
uint64_t UsualGrid(const Run& run);

// Completes `run`, whose sharing is set. Skipped if the kernel cannot run on that grid.
absl::Status ChooseSharedGrid(const launch::Settings& settings, Run& run);

// Adds the workspace, the flags and the words of every layout of arguments that TensileLite has had.
void AddSharing(const Run& run, launch::Plan& plan, Arguments& arguments);

}  // namespace wavegate::tensile
