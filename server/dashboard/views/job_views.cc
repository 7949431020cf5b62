#include "server/dashboard/views/job_views.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "common/report/wording.h"
#include "server/history/history_sql.h"
#include "server/store/jobs.h"
#include "server/store/json_row.h"
#include "server/store/kernel_id.h"
#include "server/store/results.h"

namespace wavegate::store {
namespace {

bool IsWorse(v1::Replay::Outcome outcome, v1::Replay::Outcome other) {
  constexpr std::array kWorstFirst = {v1::Replay::MISMATCHED, v1::Replay::INCOMPLETE,
                                      v1::Replay::NO_REFERENCE, v1::Replay::VALIDATED, v1::Replay::SKIPPED};
  return std::ranges::find(kWorstFirst, outcome) < std::ranges::find(kWorstFirst, other);
}

// `errors` and `warnings` are fingerprints.
void AddCells(const v1::KernelReport& kernel, const std::set<std::string>& errors,
              const std::set<std::string>& warnings, v1::Grid::Row& row) {
  std::map<std::string, v1::Grid::Cell*> cells;
  std::set<std::pair<std::string, std::string>> counted;
  for (const v1::Replay& replay : kernel.replays()) {
    const std::string shape = replay.has_shape() ? report::ShapeText(replay.shape()) : "";
    v1::Grid::Cell*& cell = cells[shape];
    if (cell == nullptr) cell = row.add_cells();
    cell->set_shape(shape);
    cell->set_replays(cell->replays() + 1);
    if (IsWorse(replay.outcome(), cell->outcome())) {
      cell->set_outcome(replay.outcome());
      cell->set_reason(replay.reason());
    }
    for (const std::string& fingerprint : replay.fingerprints()) {
      if (!counted.emplace(shape, fingerprint).second) continue;
      cell->set_errors(cell->errors() + errors.count(fingerprint));
      cell->set_warnings(cell->warnings() + warnings.count(fingerprint));
    }
  }
}

// These list kernels of job $1 that have the verdict $3 and a key above $2. A key is the rank of the verdict,
// shifted left, and the kernel's position.

// Reads only `count` entries of an index.
std::string NextKernels(const std::string& count) {
  return absl::StrCat(R"sql(
      SELECT (rank << 32) + position AS key, position, kernel
      FROM unnest(ARRAY['HAZARD', 'INCONCLUSIVE', 'CLEAN']) WITH ORDINALITY AS ranks (wanted, rank), LATERAL (
        SELECT position, kernel FROM kernel_results
        WHERE job = $1 AND verdict = wanted AND position > $2::bigint - (rank << 32)
        ORDER BY position LIMIT )sql",
                      count, R"sql() AS some_rows
      WHERE $3 IN ('VERDICT_UNSPECIFIED', wanted) AND rank >= $2 >> 32 ORDER BY key LIMIT )sql",
                      count);
}

// Looks only twenty pages ahead, which is enough for common words.
std::string NearKernelsNamed(const std::string& words) {
  return absl::StrCat("SELECT key, position FROM (", NextKernels("20 * $4::bigint"),
                      ") AS near, LATERAL (SELECT FROM kernel_names WHERE kernel = near.kernel", words,
                      " LIMIT 1) AS named");
}

// Reads the whole job. OFFSET 0 keeps the planner from betting that the first few kernels will match.
std::string AllKernelsNamed(const std::string& words) {
  return absl::StrCat(R"sql(
      SELECT key, position FROM kernel_results JOIN kernel_names USING (kernel), LATERAL (
        SELECT (CASE verdict WHEN 'HAZARD' THEN 1 WHEN 'CLEAN' THEN 3 ELSE 2 END::bigint << 32) + position AS key) AS keyed
      WHERE job = $1 AND key > $2 AND $3 IN ('VERDICT_UNSPECIFIED', verdict))sql",
                      words, " OFFSET 0");
}

absl::StatusOr<Rows> LoadPage(Session& sql, int64_t job, const v1::GetGridRequest& request,
                              const Page& page) {
  std::vector<Parameter> parameters = {job, page.last_key(), v1::Verdict_Name(request.verdict()),
                                       page.rows_wanted()};
  WAVEGATE_ASSIGN_OR_RETURN(const std::string words, MatchWords(request.query(), parameters));
  const auto load_first = [&](const std::string& kernels) {
    return sql.Query(absl::StrCat("WITH page AS (SELECT key, position FROM (", kernels,
                                  R"sql() AS candidates ORDER BY key LIMIT $4)
        SELECT key, position, input, encode(report, 'base64'), errors, warnings
        FROM page JOIN kernel_results AS results USING (position), LATERAL (
          SELECT string_agg(fingerprint, ',' ORDER BY position) FILTER (WHERE severity = 'ERROR') AS errors,
                 string_agg(fingerprint, ',') FILTER (WHERE severity = 'WARNING') AS warnings
          FROM findings WHERE job = $1 AND kernel_position = results.position AND NOT suppressed) AS found
        WHERE job = $1 ORDER BY key)sql"),
                     parameters);
  };
  if (words.empty()) return load_first(NextKernels("$4"));
  if (Rows near = load_first(NearKernelsNamed(words)); std::ssize(near) == page.rows_wanted()) return near;
  // The join then stays in memory.
  sql.Execute("SET LOCAL work_mem = '32MB'");
  return load_first(AllKernelsNamed(words));
}

absl::Status AddRows(Session& sql, int64_t job, const v1::GetGridRequest& request, v1::Grid& grid) {
  WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, 0));
  WAVEGATE_ASSIGN_OR_RETURN(const Rows rows, LoadPage(sql, job, request, page));
  const v1::Report outline = LoadOutline(sql, job);
  for (const Row& found : rows) {
    const auto kernel = found.Parse<v1::KernelReport>(3);
    const std::set<std::string> errors = absl::StrSplit(found.Text(4), ',', absl::SkipEmpty());
    const std::set<std::string> warnings = absl::StrSplit(found.Text(5), ',', absl::SkipEmpty());
    v1::Grid::Row row;
    row.set_position(found.Integer(1));
    row.set_kernel_id(KernelId(kernel));
    row.set_kernel(kernel.name());
    row.set_arch(kernel.arch());
    row.set_file(outline.files(static_cast<int>(found.Integer(2))).name());
    row.set_verdict(kernel.verdict());
    row.set_errors(errors.size());
    row.set_warnings(warnings.size());
    row.set_fingerprint(found.Text(4).substr(0, found.Text(4).find(',')));
    if (!kernel.gaps().empty()) row.set_gap(report::GapText(kernel.gaps(0)));
    AddCells(kernel, errors, warnings, row);
    if (!page.Take(found.Integer(0), static_cast<int64_t>(row.ByteSizeLong()))) break;
    *grid.add_rows() = std::move(row);
  }
  grid.set_next_page_token(page.next_token());
  return absl::OkStatus();
}

// With a `fingerprint`, it has only that finding, and its history.
absl::StatusOr<v1::KernelDetail> LoadDetail(Session& sql, int64_t job, int64_t position,
                                            const std::string& fingerprint) {
  std::map<int64_t, v1::KernelResult> kernels;
  if (position <= INT32_MAX) kernels = LoadKernels(sql, job, Array({std::to_string(position)}));
  if (kernels.empty())
    return absl::NotFoundError(absl::StrCat("the job has no kernel at position ", position));
  v1::KernelResult& kernel = kernels.begin()->second;
  const std::string id = KernelId(kernel.report());
  const std::string query = absl::StrCat(R"sql(
      WITH own AS (SELECT coalesce(labels ->> 'repository', '') AS repository FROM jobs WHERE number = $1)
      SELECT jsonb_build_object(
        'triage', ARRAY(SELECT to_jsonb(triage) - 'finding' FROM triage
                        WHERE repository = (TABLE own) AND coalesce(kernel_id, $3) = $3
                          AND fingerprint || cause IN (
                            SELECT unnest(ARRAY[fingerprint, cause]) FROM findings
                            WHERE job = $1 AND kernel_position = $2 AND $4 IN ('', fingerprint)
                            UNION SELECT unnest(aliases) FROM hazards WHERE kernel = $3 AND $4 = ANY (aliases))
                        ORDER BY id DESC),
        'hazards', ARRAY(SELECT )sql",
                                         HazardJson("hazards"), R"sql( FROM hazards
                         WHERE kernel = $3 AND $4 = ANY (aliases)
                           AND branch IN (SELECT id FROM branches WHERE repository = (TABLE own))
                         ORDER BY first_time DESC LIMIT 20)))sql");
  WAVEGATE_ASSIGN_OR_RETURN(v1::KernelDetail detail, FromJson<v1::KernelDetail>(sql.Query(
                                                         query, {job, position, id, fingerprint})[0]));
  const v1::FileReport file = LoadOutline(sql, job).files(static_cast<int>(kernel.input_index()));
  detail.set_position(position);
  detail.set_kernel_id(id);
  detail.set_input_index(kernel.input_index());
  detail.set_file(file.name());
  detail.set_file_sha256(file.sha256());
  *detail.mutable_report() = std::move(*kernel.mutable_report());
  if (fingerprint.empty()) return detail;
  auto& findings = *detail.mutable_report()->mutable_findings();
  const auto is_other = [&](const v1::Finding& finding) { return finding.fingerprint() != fingerprint; };
  findings.erase(std::remove_if(findings.begin(), findings.end(), is_other), findings.end());
  return detail;
}

}  // namespace

absl::StatusOr<v1::Grid> GetGrid(Database& database, const v1::GetGridRequest& request) {
  // The clean ones are too many to count.
  constexpr char kTotals[] = R"sql(
      SELECT jsonb_build_object(
          'hazard', hazard, 'inconclusive', inconclusive, 'clean', kernels - hazard - inconclusive, 'previous_job_id', (
               SELECT earlier.id FROM jobs JOIN commits AS own ON own.id = jobs.commit_id
                    JOIN commits ON commits.branch = own.branch AND commits.place < own.place
                    JOIN jobs AS earlier ON earlier.commit_id = commits.id
               WHERE jobs.number = $1
               ORDER BY commits.place DESC, earlier.title = jobs.title DESC, earlier.number DESC LIMIT 1))
      FROM (SELECT (SELECT count(*) FROM kernel_results WHERE job = $1 AND verdict = 'HAZARD') AS hazard,
                   (SELECT count(*) FROM kernel_results WHERE job = $1 AND verdict = 'INCONCLUSIVE') AS inconclusive,
                   (SELECT coalesce(max(position) + 1, 0) FROM kernel_results WHERE job = $1) AS kernels) AS counts)sql";
  return database.Transact<v1::Grid>([&](Session& sql) -> absl::StatusOr<v1::Grid> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, request.job_id()));
    WAVEGATE_ASSIGN_OR_RETURN(v1::Grid grid, FromJson<v1::Grid>(sql.Query(kTotals, {job})[0]));
    WAVEGATE_RETURN_IF_ERROR(AddRows(sql, job, request, grid));
    return grid;
  });
}

absl::StatusOr<v1::KernelDetail> GetKernel(Database& database, const std::string& job_id, uint32_t position) {
  return database.Transact<v1::KernelDetail>([&](Session& sql) -> absl::StatusOr<v1::KernelDetail> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, job_id));
    return LoadDetail(sql, job, position, "");
  });
}

absl::StatusOr<v1::KernelDetail> GetFinding(Database& database, const v1::GetFindingRequest& request) {
  WAVEGATE_RETURN_IF_ERROR(CheckKernelId(request.kernel_id()));
  return database.Transact<v1::KernelDetail>([&](Session& sql) -> absl::StatusOr<v1::KernelDetail> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, request.job_id()));
    const Rows rows = sql.Query(R"sql(
        SELECT kernel_position FROM findings WHERE job = $1 AND fingerprint = $2 AND ($3 = '' OR kernel_position = ANY (
          ARRAY(SELECT position FROM kernel_results WHERE job = $1 AND kernel = nullif($3, '')::uuid)))
        ORDER BY kernel_position LIMIT 1)sql",
                                {job, request.fingerprint(), request.kernel_id()});
    if (rows.empty())
      return absl::NotFoundError("the job has no finding '" + request.fingerprint() + "' there");
    return LoadDetail(sql, job, rows[0].Integer(0), request.fingerprint());
  });
}

}  // namespace wavegate::store
