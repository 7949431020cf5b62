// Keeps the table of hazards true to the jobs of a branch.
#pragma once

#include <string>
#include <vector>

#include "server/history/commits.h"

namespace wavegate::store {

// Works out the hazards of `kernels` again, after a change to the moments from `first` to `last`. It goes on
// past those only until it reaches a state that was stored before, so its cost does not grow with the branch.
void ReworkHazards(Session& sql, const BranchRef& branch, Moment first, Moment last,
                   const std::vector<std::string>& kernels);

// Counts afresh the hazards that those kernels got at those commits, and gives the kernels their verdicts.
// All three are arrays of ids.
void RegroupHazards(Session& sql, const Parameter& branches, const Parameter& kernels,
                    const Parameter& commits);

}  // namespace wavegate::store
