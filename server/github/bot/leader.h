#pragma once

#include <stop_token>

#include "server/github/api/client.h"
#include "server/github/bot/settings.h"

namespace wavegate::github {

// Until the stop: competes with the other servers for the bot's lease, and runs the steps of steps.h while it
// holds it.
void CompeteForLease(store::Database& database, Client& client, const Settings& settings,
                     const Quotas& quotas, const std::stop_token& stop);

}  // namespace wavegate::github
