#include "server/github/tables/lease.h"

#include "common/base/crypto.h"
#include "common/base/status_macros.h"

namespace wavegate::store {

BotLease::BotLease(Database& database) : database_(database), holder_(RandomHex()) {}

absl::StatusOr<bool> BotLease::Hold(std::chrono::seconds duration) {
  constexpr char kHold[] = R"sql(
      INSERT INTO github_lease (holder, end_time) VALUES ($1, now() + make_interval(secs => $2))
      ON CONFLICT (only_row) DO UPDATE SET holder = $1, end_time = excluded.end_time
      WHERE github_lease.holder = $1 OR github_lease.end_time < now() RETURNING 1)sql";
  WAVEGATE_ASSIGN_OR_RETURN(const Rows rows, database_.Query(kHold, {holder_, duration.count()}));
  return !rows.empty();
}

absl::Status BotLease::Release() {
  return database_.Query("DELETE FROM github_lease WHERE holder = $1", {holder_}).status();
}

absl::Status BotLease::Transact(absl::FunctionRef<absl::Status(Session&)> body) {
  return database_.Transact([&](Session& sql) {
    if (sql.Query("SELECT FROM github_lease WHERE holder = $1 FOR SHARE", {holder_}).empty())
      return absl::AbortedError("another server has taken over the bot");
    return body(sql);
  });
}

absl::StatusOr<Pause> GetPause(Database& database, const std::string& credential) {
  constexpr char kGet[] = R"sql(
      SELECT greatest(0, ceil(1000 * extract(epoch FROM end_time - now()))), strikes
      FROM github_pauses WHERE credential = $1)sql";
  WAVEGATE_ASSIGN_OR_RETURN(const Rows rows, database.Query(kGet, {credential}));
  if (rows.empty()) return Pause();
  return Pause{std::chrono::milliseconds(rows[0].Integer(0)), rows[0].Integer(1)};
}

absl::Status SetPause(Database& database, const std::string& credential, const Pause& pause) {
  constexpr char kSet[] = R"sql(
      INSERT INTO github_pauses VALUES ($1, now() + $2 * interval '1 millisecond', $3)
      ON CONFLICT (credential) DO UPDATE
      SET end_time = greatest(github_pauses.end_time, excluded.end_time), strikes = $3)sql";
  return database.Query(kSet, {credential, pause.left.count(), pause.strikes}).status();
}

absl::Status AddHook(Database& database, const Hook& hook) {
  return database
      .Query("INSERT INTO github_hooks VALUES ($1, $2) ON CONFLICT DO NOTHING", {hook.path, hook.repository})
      .status();
}

absl::StatusOr<std::vector<Hook>> ListHooks(Database& database) {
  WAVEGATE_ASSIGN_OR_RETURN(
      const Rows rows,
      database.Query("SELECT path, repository, floor(extract(epoch FROM read_time)) FROM github_hooks", {}));
  std::vector<Hook> hooks;
  for (const Row& row : rows) hooks.push_back({row.Text(0), row.Text(1), row.Integer(2)});
  return hooks;
}

absl::Status SetReadTime(Database& database, const Hook& hook) {
  return database
      .Query("UPDATE github_hooks SET read_time = to_timestamp($2) WHERE path = $1",
             {hook.path, hook.read_time})
      .status();
}

absl::Status RemoveHook(Database& database, const Hook& hook) {
  return database.Query("DELETE FROM github_hooks WHERE path = $1", {hook.path}).status();
}

absl::Status RemoveOldBotRows(Database& database, int64_t days) {
  // A current run stays, since a re-run of its check finds the pull request by it. So does a gist's address.
  constexpr char kRemove[] = R"sql(
      WITH cutoff AS (SELECT now() - make_interval(days => $1) AS time),
      deliveries AS (DELETE FROM github_deliveries WHERE due_time IS NULL AND create_time < (TABLE cutoff)),
      posts AS (DELETE FROM github_posts WHERE due_time IS NULL AND url IS NULL AND create_time < (TABLE cutoff)),
      runs AS (DELETE FROM github_runs WHERE due_time IS NULL AND NOT is_current AND create_time < (TABLE cutoff))
      DELETE FROM github_attachments WHERE create_time < (TABLE cutoff)
        AND NOT EXISTS (SELECT FROM github_runs WHERE is_current AND lower(subject) = github_attachments.subject
                                                  AND commit = github_attachments.commit))sql";
  return database.Query(kRemove, {days}).status();
}

}  // namespace wavegate::store
