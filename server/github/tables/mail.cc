#include "server/github/tables/mail.h"

#include "absl/strings/str_cat.h"

namespace wavegate::store {
namespace {

void Postpone(Session& sql, const char* table, int64_t number, const Retry& retry) {
  sql.Query(absl::StrCat("UPDATE ", table, R"sql(
      SET due_time = clock_timestamp() + $2 * interval '1 millisecond', failures = failures + $3
      WHERE number = $1 AND due_time IS NOT NULL)sql"),
            {number, retry.delay.count(), retry.is_failure});
}

Letter ReadLetter(const Row& row) {
  return {row.Integer(0), row.Text(1), row.Text(2), row.Parse<bot::Post>(3), row.Integer(4)};
}

}  // namespace

bool AddDelivery(Session& sql, const std::string& id, const bot::Event& event, std::chrono::seconds delay) {
  return !sql.Query(
                 R"sql(
      INSERT INTO github_deliveries (id, event, due_time)
      VALUES ($1, decode($2, 'base64'), CASE WHEN $3 THEN now() + make_interval(secs => $4) END)
      ON CONFLICT DO NOTHING RETURNING 1)sql",
                 {id, Bytes(event.SerializeAsString()), event.kind() != bot::Event::IGNORED, delay.count()})
              .empty();
}

bool HasDelivery(Session& sql, const std::string& id) {
  return !sql.Query("SELECT FROM github_deliveries WHERE id = $1", {id}).empty();
}

std::optional<Delivery> NextDelivery(Session& sql) {
  const Rows rows = sql.Query(R"sql(
      SELECT number, id, encode(event, 'base64'), failures FROM github_deliveries
      WHERE due_time <= now() ORDER BY number LIMIT 1)sql",
                              {});
  if (rows.empty()) return std::nullopt;
  return Delivery{rows[0].Integer(0), rows[0].Text(1), rows[0].Parse<bot::Event>(2), rows[0].Integer(3)};
}

void PostponeDelivery(Session& sql, int64_t number, const Retry& retry) {
  Postpone(sql, "github_deliveries", number, retry);
}

void SettleDelivery(Session& sql, int64_t number) {
  sql.Query("UPDATE github_deliveries SET due_time = NULL WHERE number = $1", {number});
}

void AddPost(Session& sql, const Letter& letter) {
  sql.Query("INSERT INTO github_posts (subject, run, post) VALUES ($1, nullif($2, ''), decode($3, 'base64'))",
            {letter.subject, letter.run, Bytes(letter.post.SerializeAsString())});
}

std::optional<Letter> NextPost(Session& sql) {
  // One that is not due may be on its way to GitHub still, so it keeps its place until it is.
  sql.Query(R"sql(
      UPDATE github_posts SET due_time = NULL, post = '', error = 'superseded'
      WHERE due_time <= now() AND run IS NOT NULL
        AND NOT EXISTS (SELECT FROM github_runs WHERE id = github_posts.run AND is_current))sql",
            {});
  const Rows rows = sql.Query(R"sql(
      SELECT number, subject, run, encode(post, 'base64'), failures FROM github_posts
      WHERE number IN (SELECT min(number) FROM github_posts WHERE due_time IS NOT NULL GROUP BY subject)
        AND due_time <= now() ORDER BY key IS NOT NULL, number LIMIT 1)sql",
                              {});
  if (rows.empty()) return std::nullopt;
  return ReadLetter(rows[0]);
}

void PostponePost(Session& sql, int64_t number, const Retry& retry) {
  Postpone(sql, "github_posts", number, retry);
}

Letter SettlePost(Session& sql, int64_t number, const std::string& url, const std::string& error) {
  const Rows rows = sql.Query(R"sql(
      SELECT number, subject, run, encode(post, 'base64'), failures FROM github_posts
      WHERE number = $1 FOR UPDATE)sql",
                              {number});
  sql.Query(R"sql(
      UPDATE github_posts SET due_time = NULL, post = '', url = nullif($2, ''), error = nullif($3, '')
      WHERE number = $1)sql",
            {number, WithoutNul(url), WithoutNul(error)});
  return ReadLetter(rows.at(0));
}

std::string AddGist(Session& sql, const std::string& key, const Letter& letter) {
  sql.Query(R"sql(
      INSERT INTO github_posts AS old (subject, key, run, post) VALUES ($1, $1, nullif($2, ''), decode($3, 'base64'))
      ON CONFLICT (key) DO UPDATE
      SET run = excluded.run, post = excluded.post, due_time = coalesce(old.due_time, now()), error = NULL,
          failures = 0, create_time = now()
      WHERE old.url IS NULL)sql",
            {key, letter.run, Bytes(letter.post.SerializeAsString())});
  return FindGist(sql, key).value().url;
}

void RefuseGist(Session& sql, const std::string& key, const std::string& error) {
  sql.Query(R"sql(
      INSERT INTO github_posts (subject, key, post, due_time, error) VALUES ($1, $1, '', NULL, $2)
      ON CONFLICT DO NOTHING)sql",
            {key, WithoutNul(error)});
}

void ForgetRefusal(Session& sql, const std::string& key) {
  sql.Query("DELETE FROM github_posts WHERE key = $1 AND error IS NOT NULL", {key});
}

std::optional<GistOutcome> FindGist(Session& sql, const std::string& key) {
  const Rows rows = sql.Query("SELECT url, error FROM github_posts WHERE key = $1", {key});
  if (rows.empty()) return std::nullopt;
  return GistOutcome{rows[0].Text(0), rows[0].Text(1)};
}

}  // namespace wavegate::store
