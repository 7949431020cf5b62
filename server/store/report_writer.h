// The end of a job: its tasks' results go, and its report takes their place. results.h reads it back.
#pragma once

#include <string>
#include <vector>

#include "server/store/database.h"
#include "wavegate/v1/worker.pb.h"

namespace wavegate::store {

// Deletes the job's tasks. Returns their results by input, each in the order of its kernels.
std::vector<std::vector<v1::TaskResult>> TakeTaskResults(Session& sql, int64_t job);

// Ends the job, as FAILED if there is an `error`, and returns its id, state and verdict. `summary` is the
// JSON form of the report's.
v1::Job StoreReport(Session& sql, int64_t job, v1::Report report, const std::string& summary,
                    const std::string& error);

}  // namespace wavegate::store
