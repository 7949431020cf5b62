// The work of the server that holds the bot's lease. Each step does one piece of work and returns
// whether there was one. A piece ends in one transaction and is safe to repeat, so a server may die anywhere
// in it.
//
//   webhook ── deliveries ── runs ── jobs
//                  │          └── posts ── GitHub
//   catch-up ──────┘
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

#include "server/github/bot/context.h"

namespace wavegate::github {

// Starts the run that a delivery calls for. One thread does this, so that runs start in order.
absl::StatusOr<bool> HandleDelivery(const Context& context);

struct RunsInHand {
  std::mutex mutex;
  std::vector<std::string> ids;
};

// Takes a run through one stage. Several threads may do this.
absl::StatusOr<bool> AdvanceRun(const Context& context, RunsInHand& in_hand);

// One thread does this, so that writes are spaced out.
absl::StatusOr<bool> SendPost(const Context& context, std::chrono::steady_clock::time_point& last_write);

// Stores the deliveries that GitHub lists and that never arrived.
absl::Status CatchUp(const Context& context);

}  // namespace wavegate::github
