// What `wavegate dashboard` prints.
#pragma once

#include <string>

#include "cli/service/remote.h"

namespace wavegate::cli {

// A link to the job's page, or to the overview, that signs one browser in. An empty `url` means the local
// server's.
absl::StatusOr<std::string> MakeDashboardLink(const Remote& remote, std::string url,
                                              const std::string& job_id);

}  // namespace wavegate::cli
