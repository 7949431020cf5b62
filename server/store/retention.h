#pragma once

#include <stop_token>

#include "server/store/database.h"

namespace wavegate::store {

// Removes the files and logs of jobs that ended more than `days` ago, the files and cached results that have
// gone unused for as long, and what is left of uploads whose server died. Jobs and their reports stay.
// If `days` is 0, only those uploads go.
// Any number of servers may call it at once.
absl::Status RemoveExpired(Database& database, int64_t days, const std::stop_token& stop);

}  // namespace wavegate::store
