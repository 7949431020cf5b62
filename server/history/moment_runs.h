// Loads what the jobs of one moment say of some kernels.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/history/commits.h"
#include "server/history/hazard_ledger.h"

namespace wavegate::store {

struct MomentRuns {
  std::vector<KernelRun> runs;
  std::vector<WholeTree> trees;
};

// By kernel id. `kernels` is an array of those.
std::map<std::string, MomentRuns> LoadRuns(Session& sql, int64_t branch, Moment moment,
                                           const Parameter& kernels);

}  // namespace wavegate::store
