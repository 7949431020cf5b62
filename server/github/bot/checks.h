// Queues what becomes of a run's check.
//
// A check belongs to a commit, and GitHub goes by the commit's latest. Two pull requests can have one head
// and different verdicts, since their bases may differ. So a check passes only once all of them have passed,
// and fails if any has failed.
#pragma once

#include "server/store/database.h"
#include "wavegate/v1/github_state.pb.h"

namespace wavegate::github {

// A commit's checks are sent in order, whichever pull requests they are for.
void QueueCheck(store::Session& sql, const bot::Run& run, const gh::CheckRun& check);

// `run` has ended with `own`. Saves that in the run, and concludes the checks that were waiting for it.
void ConcludeCheck(store::Session& sql, bot::Run run, const gh::CheckRun& own);

}  // namespace wavegate::github
