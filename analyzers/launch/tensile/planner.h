// Plans the replay of a Tensile solution as its library would launch it.
//
//   for (const Trial& trial : DeriveTrials(solution, code, settings)) {
//     Run(MakePlan(solution, code, trial, find_helper));
//   }
#pragma once

#include <cstddef>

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
  // Whether the vectors that may run along either axis run along n.
  bool along_n = false;
  // Whether a kernel that may use work queues does, and whether they hold halves of tiles.
  bool queues = false;
  bool halves = false;
};

// Makes every choice that the trial leaves open. The errors are those of MakePlan.
absl::StatusOr<Run> ChooseRun(const Solution& solution, launch::KernelRef code, const Trial& trial);

// A trial that the solution does not apply to is Skipped. A kernel that cannot be launched is Unimplemented.
absl::StatusOr<launch::Plan> MakePlan(const Solution& solution, launch::KernelRef code, const Trial& trial,
                                      const FindKernel& find_helper);

}  // namespace wavegate::tensile
