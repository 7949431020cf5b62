// Plans the replay of a Tensile solution as its library would launch it.
//
//   for (const Trial& trial : DeriveTrials(solution, kernel, settings)) {
//     Run(MakePlan(solution, code, trial, find_helper));
//   }
#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/launch/plan/plan.h"
#include "analyzers/launch/tensile/helper_kernels.h"
#include "analyzers/launch/tensile/solution.h"

namespace wavegate::tensile {

struct Trial {
  launch::Shape shape;
  launch::Settings settings;
  // Counts on from D's type through the types that the bias may have.
  size_t bias_choice = 0;
};

// A few small problems that between them take each of the kernel's main paths. `settings` hold in all of
// them.
std::vector<Trial> DeriveTrials(const Solution& solution, const object::Kernel& kernel,
                                const launch::Settings& settings);

// A trial that the solution does not apply to is Skipped. A kernel that cannot be launched is Unimplemented.
absl::StatusOr<launch::Plan> MakePlan(const Solution& solution, launch::KernelRef code, const Trial& trial,
                                      const FindKernel& find_helper);

}  // namespace wavegate::tensile
