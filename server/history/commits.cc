#include "server/history/commits.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace wavegate::store {
namespace {

Parameter OrNull(const std::optional<int64_t>& number) {
  return number ? Parameter(*number) : Parameter(std::nullopt);
}

void KeepLeast(std::optional<int64_t>& least, const std::optional<int64_t>& other) {
  if (other && (!least || *other < *least)) least = other;
}

// Nothing if the commit has no job. Where jobs disagree, the least time and order hold, and the first name.
std::optional<Origin> MergeOrigins(Session& sql, int64_t commit) {
  std::optional<Origin> merged;
  for (const Row& row :
       sql.Query("SELECT jsonb_build_object('labels', labels) FROM jobs WHERE commit_id = $1 ORDER BY number",
                 {commit})) {
    const Origin origin = ReadOrigin(row);
    if (!merged) merged = origin;
    KeepLeast(merged->unix_micros, origin.unix_micros);
    KeepLeast(merged->order, origin.order);
    for (const auto name : {&Origin::author, &Origin::merged_pull_request, &Origin::repository_url}) {
      if (((*merged).*name).empty()) (*merged).*name = origin.*name;
    }
  }
  return merged;
}

// When the commit was first submitted to its own repository and branch. Jobs that have yet to end count too.
int64_t FirstSubmitted(Session& sql, int64_t commit, const Origin& origin) {
  return sql
      .Query(R"sql(
      SELECT (extract(epoch FROM min(time)) * 1e6)::bigint FROM (
        SELECT coalesce(original_time, create_time) AS time FROM jobs WHERE commit_id = $1
        UNION ALL SELECT create_time FROM jobs
        WHERE $2 <> '' AND labels @> jsonb_build_object('commit', $2::text) AND labels ->> 'branch' = $3
          AND coalesce(labels ->> 'repository', '') = $4 AND coalesce(labels ->> 'pull_request', '') = '') AS times)sql",
             {commit, origin.commit, origin.branch, origin.repository})[0]
      .Integer(0);
}

// A commit without an order takes the highest of those that are no later in time.
void MoveUnordered(Session& sql, int64_t branch, int64_t since_micros, std::vector<Move>& moves) {
  if (sql.Query(R"sql(
      SELECT FROM commits WHERE branch = $1 AND commit_order IS NULL
        AND time >= 'epoch'::timestamptz + $2::bigint * interval '1 microsecond' LIMIT 1)sql",
                {branch, since_micros})
          .empty()) {
    return;
  }
  for (const Row& row : sql.Query(R"sql(
      UPDATE commits SET place[1] = wanted FROM (
        SELECT id, place[1] AS former, coalesce(max(commit_order) OVER (ORDER BY time), 0) AS wanted
        FROM commits WHERE branch = $1) AS orders
      WHERE commits.id = orders.id AND commit_order IS NULL AND former <> wanted
      RETURNING commits.id, former, place[2], wanted, place[2])sql",
                                  {branch})) {
    moves.push_back({row.Integer(0), Moment::FromRow(row, 1), Moment::FromRow(row, 3)});
  }
}

}  // namespace

std::string Moment::ToArray() const { return absl::StrCat("{", order, ",", unix_micros, "}"); }

int64_t JoinCommit(Session& sql, const BranchRef& branch, int64_t job, const Origin& origin) {
  return sql
      .Query(R"sql(
      WITH key AS (
        SELECT nullif($3, '') AS sha, CASE WHEN $3 = '' THEN coalesce(original_job, number) END AS only_job
        FROM jobs WHERE number = $1
      ), known AS (
        SELECT id FROM commits WHERE branch = $2 AND sha = nullif($3, '')
        UNION ALL SELECT id FROM commits WHERE branch = $2 AND only_job = (SELECT only_job FROM key)
      ), added AS (
        INSERT INTO commits (branch, sha, only_job, place, time, author, pull_request, repository_url)
        SELECT $2, sha, only_job, '{}', now(), '', '', '' FROM key WHERE NOT EXISTS (TABLE known) RETURNING id)
      UPDATE jobs SET commit_id = (TABLE known UNION ALL TABLE added) WHERE number = $1 RETURNING commit_id)sql",
             {job, branch.id, origin.commit})[0]
      .Integer(0);
}

std::vector<Move> PlaceCommit(Session& sql, const BranchRef& branch, int64_t commit) {
  const Row old =
      sql.Query(
             "SELECT place[1], place[2], place <> '{}', commit_order IS NOT NULL FROM commits WHERE id = $1",
             {commit})
          .at(0);
  Move move = {commit};
  if (old.Boolean(2)) move.from = Moment::FromRow(old, 0);
  const std::optional<Origin> origin = MergeOrigins(sql, commit);
  if (origin) {
    const int64_t micros = origin->unix_micros ? *origin->unix_micros : FirstSubmitted(sql, commit, *origin);
    move.to = Moment::FromRow(sql.Query(R"sql(
        WITH new AS (SELECT 'epoch'::timestamptz + $3::bigint * interval '1 microsecond' AS time)
        UPDATE commits SET commit_order = $4, time = (TABLE new), author = $5, pull_request = $6, repository_url = $7,
          place = ARRAY[coalesce($4::bigint, (SELECT max(commit_order) FROM commits
                                              WHERE branch = $2 AND time <= (TABLE new) AND id <> $1), 0),
                        $3, coalesce(only_job, hashtextextended(sha, 0))]
        WHERE id = $1 RETURNING place[1], place[2])sql",
                                        {commit, branch.id, micros, OrNull(origin->order), origin->author,
                                         origin->merged_pull_request, origin->repository_url})[0],
                              0);
  } else {
    sql.Query("DELETE FROM commits WHERE id = $1", {commit});
  }
  std::vector<Move> moves = {move};
  if (old.Boolean(3) || (origin && origin->order)) {
    MoveUnordered(
        sql, branch.id,
        std::min(move.from.value_or(kAfterAll).unix_micros, move.to.value_or(kAfterAll).unix_micros), moves);
  }
  return moves;
}

std::optional<Moment> FirstMomentFrom(Session& sql, int64_t branch, Moment start) {
  const Rows rows = sql.Query(
      "SELECT place[1], place[2] FROM commits WHERE branch = $1 AND place >= $2::bigint[] ORDER BY "
      "commits.place "
      "LIMIT 1",
      {branch, start.ToArray()});
  if (rows.empty()) return std::nullopt;
  return Moment::FromRow(rows[0], 0);
}

}  // namespace wavegate::store
