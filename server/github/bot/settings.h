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
  // Globs over "owner/name". Empty serves every repository.
  std::vector<std::string> repositories;
  int64_t writes_per_minute = 60;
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
