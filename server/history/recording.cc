// The hazards of the kernels that a job bears on are taken back to just before its commit, and that commit
// and every later one are then added again. For a job at the tip of its branch, that is one step.
#include "server/history/recording.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "server/history/hazard_ledger.h"
#include "server/history/origin.h"
#include "server/store/json_row.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::store {
namespace {

struct Commit {
  int64_t id;
  int64_t branch;
  std::string place;
};

// By kernel id.
using Ledgers = std::map<std::string, HazardLedger>;

Parameter OrNull(const std::optional<int64_t>& number) {
  return number ? Parameter(*number) : Parameter(std::nullopt);
}

// A commit without a time has that of its first job, and one without an order follows the one before it in
// time.
Commit PlaceCommit(Session& sql, int64_t job, const Origin& origin) {
  const int64_t branch = sql.Query(R"sql(
      INSERT INTO branches (repository, name) VALUES ($1, $2)
      ON CONFLICT (repository, name) DO UPDATE SET update_time = now() RETURNING id)sql",
                                   {origin.repository, origin.branch})[0]
                             .Integer(0);
  const Rows rows = sql.Query(
      R"sql(
      WITH first AS (
        SELECT min(number) AS number,
               coalesce('epoch'::timestamptz + $4::bigint * interval '1 microsecond', min(create_time)) AS time
        FROM jobs WHERE number = $1 OR ($3 <> '' AND coalesce(labels ->> 'pull_request', '') = ''
                                        AND labels @> jsonb_build_object('commit', $3::text, 'branch', $9::text)))
      INSERT INTO commits AS known (branch, sha, place, time, author, pull_request, repository_url)
      SELECT $2, nullif($3, ''),
             ARRAY[coalesce($5::bigint, (SELECT max(place[1]) FROM commits WHERE branch = $2 AND time <= first.time), 0),
                   (extract(epoch FROM time) * 1e6)::bigint, number],
             time, $6, $7, $8
      FROM first
      ON CONFLICT (branch, sha) DO UPDATE SET
        author = coalesce(nullif(known.author, ''), $6), pull_request = coalesce(nullif(known.pull_request, ''), $7),
        repository_url = coalesce(nullif(known.repository_url, ''), $8)
      RETURNING id, place)sql",
      {job, branch, origin.commit, OrNull(origin.unix_micros), OrNull(origin.order), origin.author,
       origin.merged_pull_request, origin.repository_url, origin.branch});
  return {rows[0].Integer(0), branch, rows[0].Text(1)};
}

// Of two kernels with one name in a job, the one with the worse verdict stands for both.
void UpdateLatestResults(Session& sql, int64_t job, const Commit& commit) {
  sql.Query(R"sql(
      INSERT INTO branch_kernels AS known
      SELECT DISTINCT ON (kernel) $2::bigint, kernel, target, verdict, $3::bigint[], job, position, $3, number
      FROM kernel_results JOIN kernel_names USING (kernel) WHERE job = $1
      ORDER BY kernel, verdict <> 'HAZARD', verdict = 'CLEAN', position
      ON CONFLICT (kernel, branch) DO UPDATE
        SET verdict = excluded.verdict, place = excluded.place, job = excluded.job, position = excluded.position
        WHERE (known.place, known.job) < (excluded.place, excluded.job))sql",
            {job, commit.branch, commit.place});
  sql.Query(R"sql(
      UPDATE branch_kernels SET first_place = $3
      WHERE EXISTS (SELECT FROM commits WHERE branch = $2 AND place > $3::bigint[])
        AND branch = $2 AND first_place > $3 AND kernel IN (SELECT kernel FROM kernel_results WHERE job = $1))sql",
            {job, commit.branch, commit.place});
}

// The job's kernels that have an error or a wrong output, or have had a hazard on the branch.
std::vector<std::string> AffectedKernels(Session& sql, int64_t job, const Commit& commit) {
  std::vector<std::string> kernels;
  for (const Row& row : sql.Query(R"sql(
      SELECT kernel FROM kernel_results WHERE job = $1 AND verdict = 'HAZARD'
      UNION SELECT kernel FROM kernel_results WHERE job = $1
        AND position IN (SELECT kernel_position FROM findings WHERE job = $1 AND suppressed AND severity = 'ERROR')
      UNION SELECT kernel FROM kernel_results JOIN hazard_groups USING (kernel) WHERE job = $1 AND branch = $2)sql",
                                  {job, commit.branch})) {
    kernels.push_back(row.Text(0));
  }
  return kernels;
}

// Removes the hazards that `commit` or a later one could change, and returns those that came in before it.
Ledgers Rewind(Session& sql, const Commit& commit, const Parameter& kernels) {
  const auto lines = [](const std::string& text) -> std::set<std::string> {
    return absl::StrSplit(text, '\n', absl::SkipEmpty());
  };
  Ledgers ledgers;
  for (const Row& row : sql.Query(R"sql(
      WITH later AS (SELECT id FROM commits WHERE branch = $1 AND place >= $2::bigint[]),
      removed AS (
        DELETE FROM hazards WHERE branch = $1 AND kernel IN (SELECT unnest($3::uuid[]))
          AND (fixed_commit IS NULL OR fixed_commit IN (TABLE later))
        RETURNING *)
      SELECT kernel, fingerprint, kind, message, first_commit, first_job, last_job, suppressed, by_static, replays,
             other_files
      FROM removed WHERE first_commit NOT IN (TABLE later))sql",
                                  {commit.branch, commit.place, kernels})) {
    ledgers[row.Text(0)].Carry({.fingerprint = row.Text(1),
                                .kind = row.Text(2),
                                .message = row.Text(3),
                                .first_commit = row.Integer(4),
                                .first_job = row.Integer(5),
                                .last_job = row.Integer(6),
                                .suppressed = row.Boolean(7),
                                .by_static = row.Boolean(8),
                                .replays = lines(row.Text(9)),
                                .other_files = lines(row.Text(10))});
  }
  return ledgers;
}

// The runs of `kernels` at one commit, by kernel.
std::map<std::string, std::vector<KernelRun>> LoadRuns(Session& sql, int64_t commit,
                                                       const Parameter& kernels) {
  std::map<std::string, std::vector<KernelRun>> runs;
  for (const Row& job :
       sql.Query("SELECT number, encode(outline, 'base64') FROM jobs WHERE commit_id = $1 ORDER BY number",
                 {commit})) {
    const auto outline = job.Parse<v1::Report>(1);
    for (const Row& row : sql.Query(R"sql(
        SELECT kernel, input, encode(report, 'base64'),
               string_agg(encode(finding, 'base64'), ',') FILTER (WHERE severity = 'ERROR'),
               string_agg(fingerprint, ',') FILTER (WHERE severity <> 'ERROR')
        FROM kernel_results AS results
             LEFT JOIN findings ON (findings.job, kernel_position) = (results.job, results.position)
        WHERE results.job = $1 AND kernel IN (SELECT unnest($2::uuid[]))
        GROUP BY results.job, results.position ORDER BY results.position)sql",
                                    {job.Integer(0), kernels})) {
      KernelRun run = {job.Integer(0), outline.files(static_cast<int>(row.Integer(1))).name(),
                       row.Parse<v1::KernelReport>(2)};
      run.report.clear_listing();
      const Row errors(absl::StrSplit(row.Text(3), ',', absl::SkipEmpty()));
      for (size_t i = 0; i < errors.size(); ++i) *run.report.add_findings() = errors.Parse<v1::Finding>(i);
      for (const absl::string_view fingerprint : absl::StrSplit(row.Text(4), ',', absl::SkipEmpty()))
        run.report.add_findings()->set_fingerprint(std::string(fingerprint));
      runs[row.Text(0)].push_back(std::move(run));
    }
  }
  return runs;
}

// A fix is never dated before its hazard, though the times of commits need not follow their order.
void StoreHazards(Session& sql, int64_t branch, const std::string& repository, const Ledgers& ledgers) {
  Batch batch(sql, R"sql(
      INSERT INTO hazards (branch, kernel, fingerprint, target, kind, message, first_commit, first_job, first_time,
                           last_job, fixed_commit, fixed_job, fixed_time, suppressed, triage, by_static, replays,
                           other_files)
      SELECT $1, kernel, fingerprint, target, kind, message, first_commit, first_job, first.time, last_job, fix.id,
             nullif(fixed_job, 0), CASE WHEN fix.id IS NOT NULL THEN greatest(first.time, fix.time) END, suppressed,
             coalesce((SELECT state FROM triage WHERE repository = $2 AND fingerprint = list.fingerprint
                       AND coalesce(kernel_id, kernel) = kernel ORDER BY id DESC LIMIT 1), 'UNTRIAGED'),
             by_static, replays, other_files
      FROM unnest($3::uuid[], $4::text[], $5::text[], $6::text[], $7::bigint[], $8::bigint[], $9::bigint[],
                  $10::bigint[], $11::bigint[], $12::boolean[], $13::boolean[], $14::text[], $15::text[])
           AS list (kernel, fingerprint, kind, message, first_commit, first_job, last_job, fixed_commit, fixed_job,
                    suppressed, by_static, replays, other_files)
           JOIN kernel_names USING (kernel)
           JOIN commits AS first ON first.id = first_commit LEFT JOIN commits AS fix ON fix.id = fixed_commit
      ORDER BY number)sql",
              {branch, repository});
  for (const auto& [kernel, ledger] : ledgers) {
    for (const HazardRecord& it : ledger.records()) {
      batch.Add({kernel, it.fingerprint, it.kind, it.message, it.first_commit, it.first_job, it.last_job,
                 it.fixed_commit, it.fixed_job, it.suppressed, it.by_static, absl::StrJoin(it.replays, "\n"),
                 absl::StrJoin(it.other_files, "\n")});
    }
  }
  batch.Flush();
}

}  // namespace

void LockRepository(Session& sql, const std::string& repository) {
  sql.Query("SELECT pg_advisory_xact_lock(hashtext('wavegate history'), hashtext($1))", {repository});
}

void RegroupHazards(Session& sql, const Parameter& branches, const Parameter& kernels) {
  sql.Query(R"sql(
      WITH removed AS (
        DELETE FROM hazard_groups WHERE branch = ANY ($1::bigint[]) AND kernel IN (SELECT unnest($2::uuid[])))
      INSERT INTO hazard_groups
      SELECT min(id), count(*), branch, kernel, target, kind, state, first_commit, first_time, fixed_commit, fixed_time
      FROM hazards WHERE branch = ANY ($1) AND kernel IN (SELECT unnest($2))
      GROUP BY 3, 4, 5, 6, 7, 8, 9, 10, 11, triage)sql",
            {branches, kernels});
}

void RecordJob(Session& sql, int64_t job) {
  const Rows marked =
      sql.Query("SELECT jsonb_build_object('labels', labels) FROM jobs WHERE number = $1", {job});
  const Origin origin(FromJson<v1::Job>(marked[0]).value_or(v1::Job()).labels());
  if (!origin.FeedsHistory()) return;
  LockRepository(sql, origin.repository);
  const Commit commit = PlaceCommit(sql, job, origin);
  sql.Query("UPDATE jobs SET commit_id = $2 WHERE number = $1", {job, commit.id});
  UpdateLatestResults(sql, job, commit);

  const std::vector<std::string> affected = AffectedKernels(sql, job, commit);
  if (affected.empty()) return;
  const Parameter kernels = Array(affected);
  Ledgers ledgers = Rewind(sql, commit, kernels);
  for (const Row& later :
       sql.Query("SELECT id FROM commits WHERE branch = $1 AND place >= $2::bigint[] ORDER BY place",
                 {commit.branch, commit.place})) {
    for (const auto& [kernel, runs] : LoadRuns(sql, later.Integer(0), kernels))
      ledgers[kernel].AddCommit(later.Integer(0), runs);
  }
  StoreHazards(sql, commit.branch, origin.repository, ledgers);
  RegroupHazards(sql, Array({std::to_string(commit.branch)}), kernels);
}

}  // namespace wavegate::store
