// The lease that makes one server the GitHub bot, and what the bot remembers of GitHub itself.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "server/store/database.h"

namespace wavegate::store {

class BotLease {
 public:
  explicit BotLease(Database& database);

  Database& database() const { return database_; }

  // Takes or renews the lease. False if another server holds it.
  absl::StatusOr<bool> Hold(std::chrono::seconds duration);
  absl::Status Release();

  // Aborted unless the lease is held, so that a server which was thought dead changes nothing.
  absl::Status Transact(absl::FunctionRef<absl::Status(Session&)> body);

 private:
  Database& database_;
  const std::string holder_;
};

// When to take up again what could not be finished.
struct Retry {
  std::chrono::milliseconds delay;
  bool is_failure;
};

struct Pause {
  std::chrono::milliseconds left{0};
  // Refusals in a row.
  int64_t strikes = 0;
};

absl::StatusOr<Pause> GetPause(Database& database, const std::string& credential);
// Never shortens one that is under way.
absl::Status SetPause(Database& database, const std::string& credential, const Pause& pause);

struct Hook {
  std::string path;
  // Whose credential may read it. Empty for the app's own.
  std::string repository;
  // In Unix seconds.
  int64_t read_time = 0;
};

absl::Status AddHook(Database& database, const Hook& hook);
absl::StatusOr<std::vector<Hook>> ListHooks(Database& database);
absl::Status SetReadTime(Database& database, const Hook& hook);
absl::Status RemoveHook(Database& database, const Hook& hook);

// Removes the deliveries, posts, runs and attachments that are done with and older than `days`.
absl::Status RemoveOldBotRows(Database& database, int64_t days);

}  // namespace wavegate::store
