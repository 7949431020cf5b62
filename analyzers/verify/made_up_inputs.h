// With no launch file every input is zero, so a scatter sends all its lanes to one place. This tells the
// faults of such a launch from those of the kernel.
#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "analyzers/launch/plan/plan.h"
#include "analyzers/races/checked_run.h"

namespace wavegate::verify {

inline constexpr const char* kNeedsLaunchFile =
    "the kernel has no metadata, so --grid cannot tell which arguments are pointers; give them with --launch "
    "FILE";

// Metadata always gives the largest workgroup.
inline bool LacksMetadata(const object::Kernel& kernel) { return kernel.max_workgroup_size == 0; }

// A descriptor need not declare any arguments, so a null pointer may be the first sign of one. If the run
// followed one, its findings mean nothing, and give way to a gap.
void DisownNullPointers(races::RunResult& result);

// Runs a plan of one launch, and counts its traffic.
using RunCounted = absl::FunctionRef<races::RunResult(const launch::Plan&, uint64_t most_steps)>;

// A race that goes away under other inputs, though its two instructions move as many bytes as before, becomes
// a warning that says so.
void ExcuseRacesOfZeroes(const launch::Plan& plan, std::span<finding::Finding> findings, RunCounted run);

}  // namespace wavegate::verify
