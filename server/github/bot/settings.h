// What the operator of a bot decides. docs/bot.md describes each setting.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/github/api/account.h"

namespace wavegate::github {

struct Settings {
  Account account;
  // Without one, webhooks are refused.
  std::string webhook_secret;
  // Globs over "owner/name". Empty serves the app's own account, or whatever a token can reach.
  std::vector<std::string> repositories;
  int64_t writes_per_minute = 60;
  // For a workflow to end or a submission to arrive. It is as long as GitHub lets a hosted job run.
  int64_t wait_seconds = 6 * 3600;
  // Where people reach the service, without a final slash.
  std::string public_url;
};

// What the bot takes from the server's own policy.
struct Quotas {
  int64_t lease_seconds;
  int64_t retention_days;
  int64_t queued_jobs;
  uint64_t file_bytes;
  uint64_t unpacked_bytes;
};

}  // namespace wavegate::github
