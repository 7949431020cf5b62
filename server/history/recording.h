// Enters jobs into the history of their branches and takes them out again. The history depends only on which
// jobs there are, and not on the order in which they came or ended.
#pragma once

#include <string>

#include "server/store/database.h"
#include "wavegate/v1/history.pb.h"

namespace wavegate::store {

// The job's report must be stored. One that is of no branch is passed over.
void RecordJob(Session& sql, int64_t job);

// Errors are those that the .proto files give for the methods of the same names.
absl::Status DeleteJob(Database& database, const std::string& id);
absl::StatusOr<v1::DeleteCommitResponse> DeleteCommit(Database& database,
                                                      const v1::DeleteCommitRequest& request);

// Works out every branch from its jobs alone.
void RebuildHistory(Session& sql);

// Whoever changes a repository's history holds this until the transaction ends. Take it after any job's row.
void LockRepository(Session& sql, const std::string& repository);

}  // namespace wavegate::store
