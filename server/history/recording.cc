#include "server/history/recording.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "server/history/commits.h"
#include "server/history/latest_results.h"
#include "server/history/rework.h"
#include "server/store/jobs.h"

namespace wavegate::store {
namespace {

using Ids = std::vector<std::string>;

Ids FirstColumn(const Rows& rows) {
  Ids ids;
  for (const Row& row : rows) ids.push_back(row.Text(0));
  return ids;
}

// The kernels in which the jobs that `jobs` selects have an error or a wrong output. `jobs` is SQL.
std::string KernelsWithHazards(const char* jobs) {
  return absl::StrCat("SELECT kernel FROM kernel_results WHERE job IN (", jobs, R"sql() AND verdict = 'HAZARD'
      UNION SELECT kernel FROM kernel_results WHERE (job, position) IN (
        SELECT job, kernel_position FROM findings WHERE job IN ()sql",
                      jobs, ") AND suppressed AND severity = 'ERROR')");
}

Parameter KernelsOfCommits(Session& sql, const Ids& commits) {
  return sql
      .Query(R"sql(
      SELECT ARRAY(SELECT DISTINCT kernel FROM kernel_results JOIN jobs ON number = job WHERE commit_id = ANY ($1::bigint[])))sql",
             {Array(commits)})[0]
      .Text(0);
}

// The moments that some moves touch.
struct Span {
  explicit Span(const std::vector<Move>& moves) {
    for (const Move& move : moves) {
      first = std::min({first, move.from.value_or(kAfterAll), move.to.value_or(kAfterAll)});
      last = std::max({last, move.from.value_or(kBeforeAll), move.to.value_or(kBeforeAll)});
      if (move.from && move.from != move.to) moved.push_back(std::to_string(move.commit));
    }
  }

  Moment first = kAfterAll, last = kBeforeAll;
  Ids moved;
};

void FollowMoves(Session& sql, const BranchRef& branch, const std::vector<Move>& moves) {
  const Span span(moves);
  if (span.moved.empty()) return;
  const Move& own = moves.front();
  // The usual case: a commit's second job gives it a time, and it stays where it is among the others.
  const bool passes_none =
      moves.size() == 1 && own.to &&
      sql.Query(R"sql(
      SELECT FROM commits WHERE branch = $1 AND id <> $2 AND place > $3::bigint[] AND place < $4::bigint[] LIMIT 1)sql",
                {branch.id, own.commit, span.first.ToArray(), span.last.Next().ToArray()})
          .empty();
  passes_none ? MoveLatestResults(sql, own.commit, own.from->ToArray())
              : RecomputeLatestResults(sql, branch.id, KernelsOfCommits(sql, span.moved));
}

// Reworks the kernels in which `job` has a hazard, and those that have one within the span: all of them, or
// only those of `among`.
void ReworkSpan(Session& sql, const BranchRef& branch, const Span& span, int64_t job,
                const Parameter* among) {
  std::string query = KernelsWithHazards("$1::bigint") + R"sql(
      UNION SELECT kernel FROM hazards WHERE branch = $2 AND end_moment >= $3::bigint[] AND first_moment <= $4::bigint[])sql";
  std::vector<Parameter> parameters = {job, branch.id, span.first.ToArray(), span.last.ToArray()};
  if (among != nullptr) {
    query += " AND kernel = ANY ($5::uuid[])";
    parameters.push_back(*among);
  }
  ReworkHazards(sql, branch, span.first, span.last, FirstColumn(sql.Query(query, parameters)));
}

BranchRef FindOrAddBranch(Session& sql, const Origin& origin) {
  const Rows rows = sql.Query(R"sql(
      WITH added AS (INSERT INTO branches (repository, name) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id)
      TABLE added UNION ALL SELECT id FROM branches WHERE (repository, name) = ($1, $2))sql",
                              {origin.repository, origin.branch});
  return {rows.at(0).Integer(0), origin.repository};
}

// The jobs' rows are locked, and they are those of the commit or some of them.
void DeleteFromCommit(Session& sql, int64_t commit, const Ids& jobs) {
  const Row found = sql.Query(
                           "SELECT branch, repository FROM commits JOIN branches ON branches.id = branch "
                           "WHERE commits.id = $1",
                           {commit})
                        .at(0);
  const BranchRef branch = {found.Integer(0), found.Text(1)};
  LockRepository(sql, branch.repository);
  const Parameter kernels = KernelsOfCommits(sql, {std::to_string(commit)});
  DeleteJobs(sql, jobs);
  const std::vector<Move> moves = PlaceCommit(sql, branch, commit);
  FollowMoves(sql, branch, moves);
  RecomputeLatestResults(sql, branch.id, kernels);
  ReworkSpan(sql, branch, Span(moves), /*job=*/0, /*among=*/nullptr);
  sql.Query("DELETE FROM branches WHERE id = $1 AND NOT EXISTS (SELECT FROM commits WHERE branch = $1)",
            {branch.id});
}

}  // namespace

void LockRepository(Session& sql, const std::string& repository) {
  sql.Query("SELECT pg_advisory_xact_lock(hashtext('wavegate history'), hashtext($1))", {repository});
}

void RecordJob(Session& sql, int64_t job) {
  const Origin origin = ReadOrigin(
      sql.Query("SELECT jsonb_build_object('labels', labels) FROM jobs WHERE number = $1", {job})[0]);
  if (!origin.FeedsHistory()) return;
  LockRepository(sql, origin.repository);
  const BranchRef branch = FindOrAddBranch(sql, origin);
  sql.Query("UPDATE branches SET update_time = now() WHERE id = $1", {branch.id});
  const std::vector<Move> moves = PlaceCommit(sql, branch, JoinCommit(sql, branch, job, origin));
  FollowMoves(sql, branch, moves);
  const Parameter kernels =
      sql.Query("SELECT ARRAY(SELECT kernel FROM kernel_results WHERE job = $1)", {job})[0].Text(0);
  AddLatestResults(sql, job, kernels);
  const Span span(moves);
  ReworkSpan(sql, branch, span, job, origin.whole_tree.empty() && span.moved.empty() ? &kernels : nullptr);
}

absl::Status DeleteJob(Database& database, const std::string& id) {
  return database.Transact([&](Session& sql) {
    const Rows rows = sql.Query("SELECT commit_id FROM jobs WHERE id = $1 FOR UPDATE", {id});
    if (rows.empty()) return NoSuchJob(id);
    const int64_t commit = rows[0].Integer(0);
    commit == 0 ? DeleteJobs(sql, {id}) : DeleteFromCommit(sql, commit, {id});
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::DeleteCommitResponse> DeleteCommit(Database& database,
                                                      const v1::DeleteCommitRequest& request) {
  using Response = v1::DeleteCommitResponse;
  return database.Transact<Response>([&](Session& sql) -> absl::StatusOr<Response> {
    const Rows rows = sql.Query(R"sql(
        SELECT jobs.id, commit_id FROM branches JOIN commits ON branch = branches.id JOIN jobs ON commit_id = commits.id
        WHERE (repository, name, sha) = ($1, $2, $3) ORDER BY number FOR UPDATE OF jobs)sql",
                                {request.repository(), request.branch(), request.commit()});
    if (rows.empty()) {
      return absl::NotFoundError(absl::StrCat("the branch '", request.branch(), "' of the repository '",
                                              request.repository(), "' has no commit '", request.commit(),
                                              "'"));
    }
    const Ids jobs = FirstColumn(rows);
    DeleteFromCommit(sql, rows[0].Integer(1), jobs);
    Response response;
    response.mutable_job_ids()->Add(jobs.begin(), jobs.end());
    return response;
  });
}

void RebuildHistory(Session& sql) {
  sql.Execute("TRUNCATE branch_kernels, hazard_states, hazards, hazard_groups");
  std::map<int64_t, BranchRef> branches;
  for (const Row& row : sql.Query(R"sql(
      SELECT jsonb_build_object('labels', labels), number FROM jobs WHERE outline IS NOT NULL AND labels ? 'branch'
      ORDER BY number)sql",
                                  {})) {
    const Origin origin = ReadOrigin(row);
    if (!origin.FeedsHistory()) continue;
    const BranchRef branch = FindOrAddBranch(sql, origin);
    JoinCommit(sql, branch, row.Integer(1), origin);
    branches.emplace(branch.id, branch);
  }
  sql.Execute("ANALYZE commits, jobs");
  for (const auto& [id, branch] : branches) {
    const Ids commits =
        FirstColumn(sql.Query("SELECT id FROM commits WHERE branch = $1 ORDER BY time", {id}));
    for (const std::string& commit : commits) PlaceCommit(sql, branch, std::stoll(commit));
    RecomputeLatestResults(sql, id, KernelsOfCommits(sql, commits));
    const std::string kernels =
        KernelsWithHazards("SELECT number FROM jobs WHERE commit_id = ANY ($1::bigint[])");
    ReworkHazards(sql, branch, kBeforeAll, kAfterAll, FirstColumn(sql.Query(kernels, {Array(commits)})));
  }
}

}  // namespace wavegate::store
