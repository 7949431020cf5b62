// Which workers are about.
#pragma once

#include <string>

#include "server/store/scope.h"
#include "wavegate/v1/dashboard.pb.h"

namespace wavegate::store {

// Notes that the worker has asked for a task.
absl::Status NoteWorker(Database& database, const std::string& name);

// Has the workers alone.
absl::StatusOr<v1::QueueState> ListWorkers(Database& database, const Caller& caller);

}  // namespace wavegate::store
