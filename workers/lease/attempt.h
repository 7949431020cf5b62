#pragma once

#include <stop_token>

#include "workers/lease/downloads.h"

namespace wavegate::lease {

// Checks a leased task on `jobs` cores and reports its result, renewing the lease all the while. Aborted if
// the lease was lost. After any other failure the caller still holds it.
absl::Status AttemptTask(client::Connection& server, Downloads& downloads, const v1::Task& task, int jobs,
                         const std::stop_token& stop);

}  // namespace wavegate::lease
