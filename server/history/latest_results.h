// Each kernel's verdict on a branch, and the result that stands for it: the worst at its latest moment.
// `branches` and `kernels` are arrays of ids.
#pragma once

#include "server/store/database.h"

namespace wavegate::store {

// For a job whose commit has its place. `kernels` are all of its own.
void AddLatestResults(Session& sql, int64_t job, const Parameter& kernels);

// From all the jobs of the branch.
void RecomputeLatestResults(Session& sql, int64_t branch, const Parameter& kernels);

// For a commit that was at the moment `from`, and has passed no other commit on its way.
void MoveLatestResults(Session& sql, int64_t commit, const Parameter& from);

// After their hazards have changed.
void UpdateVerdicts(Session& sql, const Parameter& branches, const Parameter& kernels);

}  // namespace wavegate::store
