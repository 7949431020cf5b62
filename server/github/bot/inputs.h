// From two snapshots to the inputs of two jobs.
//
// A kernel file is checked if anything that decides its result differs: its bytes, what it includes, its
// .dat, its helper kernels, its launch file or that file's arrays.
#pragma once

#include <string>
#include <vector>

#include "server/github/bot/snapshot.h"

namespace wavegate::github {

struct Plan {
  // Has the inputs of its two jobs, and its sources.
  bot::Part part;
  std::vector<std::string> problems;
  std::vector<std::string> notes;
};

// `request` replaces what the configuration selects. A file that cannot be had is no error, but a
// problem of the plan.
absl::StatusOr<Plan> PlanInputs(store::Database& database, const Snapshot& before, const Snapshot& after,
                                const bot::Config& config, const bot::Selection& request);

}  // namespace wavegate::github
