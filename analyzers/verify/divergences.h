// Decides which of the differences that other schedules or other leftovers make to memory reach a plan's
// output.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analyzers/launch/reference/problem_data.h"
#include "analyzers/races/checked_run.h"

namespace wavegate::verify {

struct LaunchDivergence : races::Divergence {
  size_t launch;  // In the plan.
};

// What one run of a whole plan came to.
struct Ending {
  std::string output_sha256;
  bool is_wrong = false;
};

// Runs the plan again, with that launch varied. Empty if it does not finish.
using RunVaried = absl::FunctionRef<std::optional<Ending>(const LaunchDivergence&)>;

// At most one of each kind, with the severity that it deserves.
std::vector<LaunchDivergence> ThoseThatReachOutput(const launch::Plan& plan, const launch::ProblemData& data,
                                                   std::span<const LaunchDivergence> divergences,
                                                   const Ending& usual, RunVaried run);

}  // namespace wavegate::verify
