#pragma once

#include "server/api/http/listener.h"
#include "server/github/bot/context.h"

namespace wavegate::github {

inline constexpr char kWebhookPath[] = "/github/webhook";

// Verifies and stores a delivery, and does nothing else, since GitHub waits only ten seconds for the answer.
http::Response ReceiveDelivery(const Context& context, http::Request& request);

}  // namespace wavegate::github
