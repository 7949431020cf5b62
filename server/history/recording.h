// Enters jobs into the history of their branches, in whatever order they end.
#pragma once

#include "server/store/database.h"

namespace wavegate::store {

// The job's report must be stored. One that is of no branch is passed over.
void RecordJob(Session& sql, int64_t job);

// Counts the hazards of those kernels on those branches afresh. Both are arrays of ids.
void RegroupHazards(Session& sql, const Parameter& branches, const Parameter& kernels);

// Whoever changes a repository's hazards holds this until the transaction ends.
void LockRepository(Session& sql, const std::string& repository);

}  // namespace wavegate::store
