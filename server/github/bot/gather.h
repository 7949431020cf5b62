#pragma once

#include "server/github/bot/context.h"

namespace wavegate::github {

// Reads from GitHub what the run is to check, and gives it its configuration and its parts, with the requests
// of their first jobs. One way of getting kernels that fails becomes a problem, and leaves the others.
absl::Status Gather(const Context& context, bot::Run& run);

}  // namespace wavegate::github
