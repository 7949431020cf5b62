// From the bytes of a delivery to what it asks of the bot.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "wavegate/v1/github_state.pb.h"

namespace wavegate::github {

// The name of the bot's check run and commit status.
inline constexpr char kCheckName[] = "wavegate";

// Whether `signature`, the header X-Hub-Signature-256, was made from `body` with `secret`.
bool IsSigned(std::string_view body, std::string_view signature, std::string_view secret);

// Whether an event of this name and action can ask anything of the bot.
bool MayMatter(const std::string& event, const std::string& action);

// `event` is the header X-GitHub-Event. Whatever does not concern the bot is an event of the kind IGNORED.
absl::StatusOr<bot::Event> ParseWebhook(const std::string& event, std::string_view body);
absl::StatusOr<bot::Event> ReadEvent(const std::string& event, const gh::Webhook& payload);

// What follows "!verify": targets, shapes and globs over kernel names, in any order.
absl::StatusOr<bot::Selection> ParseCommand(const std::string& arguments);

}  // namespace wavegate::github
