// What the bot's steps share.
#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "server/github/api/client.h"
#include "server/github/bot/settings.h"
#include "server/github/tables/lease.h"
#include "wavegate/v1/github_state.pb.h"

namespace wavegate::github {

struct Context {
  store::Database& database() const { return lease.database(); }
  Api For(const std::string& repository) const { return client.ForRepository(repository, stop); }
  // PermissionDenied if the bot is not to serve it. It may ask GitHub who owns an app.
  absl::Status CheckServed(const std::string& repository) const;

  const Settings& settings;
  const Quotas& quotas;
  Client& client;
  store::BotLease& lease;
  // Requested when the server stops or loses the lease.
  std::stop_token stop;
};

// About a day's worth.
inline constexpr int64_t kMostPostFailures = 150;

// Whether the same call may succeed later.
bool IsTransient(const absl::Status& status);

// Nothing if it is to be given up.
std::optional<store::Retry> PlanRetry(const absl::Status& status, int64_t failures, int64_t most_failures);

std::string PullSubject(const std::string& repository, int pull_request);

// Whether the run ends in a check.
bool HasCheck(const bot::Run& run);

// A post for the run's pull request, without content.
bot::Post PostFor(const bot::Run& run);

absl::StatusOr<gh::Pull> GetPull(const Api& api, int number);

// The repository's .wavegate.yaml at a branch or commit, or the defaults. InvalidArgument if it has a
// mistake.
absl::StatusOr<bot::Config> FetchConfig(const Api& api, const std::string& ref);

bool AllowsGists(const gh::Repository& repository, const bot::Config& config);

}  // namespace wavegate::github
