// Workers: each leases tasks from a server one at a time, and checks them with the runner that `check` uses.
#pragma once

#include <stop_token>
#include <string>

#include "common/client/connection.h"

namespace wavegate::lease {

struct Capacity {
  int workers = 1;
  // The cores that each uses.
  int jobs = 1;
};

// Waits for a server that is away, and fails only if the server turns the workers down. After a stop, each
// has a few seconds to finish the kernels that it has started. The rest goes back to the queue.
absl::Status RunWorkers(const client::Endpoint& server, Capacity capacity, const std::stop_token& stop);

std::string HostName();

}  // namespace wavegate::lease
