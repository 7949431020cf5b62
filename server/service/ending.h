#pragma once

#include "server/store/database.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::service {

// Ends a job whose tasks are all done: assembles their results as `check` does, stores the report and
// enters it into the history. Returns the job's id, state and verdict. The caller has locked the job's row.
v1::Job EndJob(store::Session& sql, int64_t job);

}  // namespace wavegate::service
