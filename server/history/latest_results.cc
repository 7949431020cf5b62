#include "server/history/latest_results.h"

#include "absl/strings/str_cat.h"

namespace wavegate::store {
namespace {

// Greater for the result that stands for the others. `row` has the columns of branch_kernels.
std::string Rank(const std::string& row) {
  return absl::StrCat("(", row, ".place[1:2], array_position(ARRAY['CLEAN', 'INCONCLUSIVE', 'HAZARD'], ", row,
                      ".run_verdict), ", row, ".job)");
}

// Enters the results that `condition` selects. `condition` is SQL.
void Enter(Session& sql, const char* condition, const std::vector<Parameter>& parameters) {
  sql.Query(absl::StrCat(R"sql(
      WITH runs AS (
        SELECT branch, kernel, results.verdict AS run_verdict, place, job, position
        FROM kernel_results AS results JOIN jobs ON number = job JOIN commits ON commits.id = commit_id WHERE )sql",
                         condition, R"sql(
      ), best AS (
        SELECT DISTINCT ON (kernel) *, min(place) OVER (PARTITION BY kernel) AS first_place FROM runs
        ORDER BY kernel, )sql",
                         Rank("runs"), R"sql( DESC, position)
      INSERT INTO branch_kernels AS known
      SELECT branch, kernel, target, run_verdict, place, job, position, first_place, number, run_verdict
      FROM best JOIN kernel_names USING (kernel)
      ON CONFLICT (kernel, branch) DO UPDATE
        SET verdict = excluded.verdict, run_verdict = excluded.run_verdict, place = excluded.place, job = excluded.job,
            position = excluded.position
        WHERE )sql",
                         Rank("known"), " < ", Rank("excluded")),
            parameters);
}

}  // namespace

void AddLatestResults(Session& sql, int64_t job, const Parameter& kernels) {
  Enter(sql, "job = $1", {job});
  sql.Query(R"sql(
      UPDATE branch_kernels AS known SET first_place = own.place FROM commits AS own
      WHERE own.id = (SELECT commit_id FROM jobs WHERE number = $1)
        AND EXISTS (SELECT FROM commits WHERE branch = own.branch AND place > own.place)
        AND known.branch = own.branch AND first_place > own.place AND kernel = ANY ($2::uuid[]))sql",
            {job, kernels});
}

void RecomputeLatestResults(Session& sql, int64_t branch, const Parameter& kernels) {
  sql.Query("DELETE FROM branch_kernels WHERE branch = $1 AND kernel = ANY ($2::uuid[])", {branch, kernels});
  Enter(sql, "branch = $1 AND kernel IN (SELECT unnest($2::uuid[]))", {branch, kernels});
  UpdateVerdicts(sql, Array({std::to_string(branch)}), kernels);
}

void MoveLatestResults(Session& sql, int64_t commit, const Parameter& from) {
  sql.Query(R"sql(
      UPDATE branch_kernels AS known SET
        place = CASE WHEN known.place[1:2] = $2::bigint[] THEN own.place ELSE known.place END,
        first_place = CASE WHEN first_place[1:2] = $2 THEN own.place ELSE first_place END
      FROM commits AS own WHERE own.id = $1 AND known.branch = own.branch AND $2 IN (known.place[1:2], first_place[1:2]))sql",
            {commit, from});
}

// PostgreSQL's statistics know nothing of rows that this transaction wrote, and may take a large table for a
// tiny one. So there is no join, and only the index by kernel suits the subquery.
void UpdateVerdicts(Session& sql, const Parameter& branches, const Parameter& kernels) {
  constexpr char kWanted[] = R"sql((
      SELECT CASE WHEN bool_or(state = 'OPEN') THEN 'HAZARD'
                  WHEN bool_or(removed_commit IS NOT NULL) THEN NULL ELSE run_verdict END
      FROM (SELECT * FROM hazards WHERE kernel = known.kernel OFFSET 0) AS own
      WHERE branch = known.branch AND end_moment > place[1:2]))sql";
  sql.Execute("SET LOCAL enable_seqscan = off");
  sql.Query(absl::StrCat("UPDATE branch_kernels AS known SET verdict = ", kWanted,
                         " WHERE branch = ANY ($1::bigint[]) AND kernel = ANY ($2::uuid[])"
                         " AND verdict IS DISTINCT FROM ",
                         kWanted),
            {branches, kernels});
  sql.Execute("RESET enable_seqscan");
}

}  // namespace wavegate::store
