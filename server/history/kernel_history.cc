#include "server/history/kernel_history.h"

#include <algorithm>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "common/base/status_macros.h"
#include "server/history/history_sql.h"
#include "server/store/jobs.h"
#include "server/store/json_row.h"

namespace wavegate::store {
namespace {

// What the index on code hashes holds.
constexpr size_t kShortestHash = 8;

// The kernels with that solution index, code hash or fingerprint, as an array. Empty if there are none.
std::string FindExactly(Session& sql, const Caller& caller, const std::string& query) {
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(query));
  if (word.empty() || !std::ranges::all_of(word, absl::ascii_isxdigit)) return "";
  uint32_t solution = 0;
  return sql
      .Query(R"sql(
      SELECT array_agg(DISTINCT kernel) FROM (
        SELECT kernel, job FROM kernel_results WHERE solutions <> '{}' AND solutions @> ARRAY[$1::bigint] AND $1 >= 0
        UNION SELECT kernel, job FROM kernel_results WHERE left(code_sha256, 8) = left($2, 8) AND starts_with(code_sha256, $2)
        UNION SELECT kernel, first_job FROM hazards WHERE fingerprint = $2) AS found JOIN jobs ON number = job
      WHERE )sql" +
                 JobInScope("$3"),
             {absl::SimpleAtoi(word, &solution) ? int64_t{solution} : -1,
              word.size() >= kShortestHash ? Parameter(word) : Parameter(std::nullopt), ScopeOf(caller)})[0]
      .Text(0);
}

// $1 is the array of kernels and $2 the branch. Kernels of one name in one job are followed apart, by `copy`.
constexpr char kTimelineRuns[] = R"sql(
    WITH copies AS (
      SELECT kernel, job, position, code_sha256, results.verdict, commit_id, place,
             row_number() OVER (PARTITION BY kernel, job ORDER BY position) AS copy
      FROM kernel_results AS results JOIN jobs ON number = job JOIN commits ON commits.id = commit_id
      WHERE kernel = ANY ($1::uuid[]) AND branch = $2
    ), runs AS (
      SELECT *, lag(job) OVER line AS previous_job, lag(position) OVER line AS previous_position,
             row_number() OVER line AS n,
             lead(job) OVER line IS NULL OR lag(code_sha256 || verdict) OVER line IS DISTINCT FROM code_sha256 || verdict
                 AS stands_out
      FROM copies WINDOW line AS (PARTITION BY kernel, copy ORDER BY place, job)
    ), own AS MATERIALIZED (SELECT * FROM hazards WHERE kernel = ANY ($1) AND branch = $2
    ), entries AS (
      SELECT *, n - 1 - lag(n) OVER (PARTITION BY kernel, copy ORDER BY n) AS unchanged,
             row_number() OVER (ORDER BY place DESC, job DESC, position) AS key
      FROM runs
      WHERE stands_out OR (kernel, job) IN (SELECT kernel, unnest(ARRAY[first_job, fixed_job]) FROM own)
    ) )sql";

absl::Status AddEntries(Session& sql, const std::string& kernels, int64_t branch, Page page,
                        v1::Timeline& timeline) {
  const auto hazards = [](const char* job) {
    return absl::StrCat("ARRAY(SELECT ", HazardJson("own"), " FROM own WHERE copy = 1 AND (own.kernel, own.",
                        job, ") = (page.kernel, page.job) ORDER BY own.id)");
  };
  const std::string query = absl::StrCat(
      kTimelineRuns, "SELECT jsonb_build_object('commit', ", CommitJson("page.commit_id"), ", 'run', ",
      RunJson("page.job", "page.position"), ", 'previous', ", RunJson("previous_job", "previous_position"),
      ", 'unchanged_before', unchanged, 'introduced', ", hazards("first_job"), ", 'fixed', ",
      hazards("fixed_job"),
      "), key FROM (SELECT * FROM entries WHERE key > $3 ORDER BY key LIMIT $4) AS page ORDER BY key");
  WAVEGATE_RETURN_IF_ERROR(TakePage(sql.Query(query, {kernels, branch, page.last_key(), page.rows_wanted()}),
                                    page, *timeline.mutable_entries()));
  timeline.set_next_page_token(page.next_token());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::SearchKernelsResponse> SearchKernels(Database& database, const Caller& caller,
                                                        const v1::SearchKernelsRequest& request) {
  using Response = v1::SearchKernelsResponse;
  WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, std::numeric_limits<int64_t>::max()));
  return database.Transact<Response>([&](Session& sql) -> absl::StatusOr<Response> {
    Response response;
    std::vector<Parameter> parameters = {page.last_key(), page.rows_wanted(), request.target(),
                                         ScopeOf(caller)};
    std::string conditions;
    std::string latest = absl::StrCat(
        "SELECT job, position, result.verdict FROM kernel_results AS result JOIN jobs ON jobs.number = job",
        " WHERE kernel = page.kernel AND NOT ", kIsHelperJob, " AND ", JobInScope("$4"),
        " ORDER BY job DESC LIMIT 1");
    if (!request.repository().empty() || !request.branch().empty() ||
        request.verdict() != v1::VERDICT_UNSPECIFIED) {
      const std::optional<ChosenBranch> chosen =
          ChooseBranch(sql, caller, request.repository(), request.branch());
      if (!chosen) return response;
      parameters.insert(parameters.end(), {chosen->id, v1::Verdict_Name(request.verdict())});
      conditions = R"sql(
          AND number IN (SELECT name_number FROM branch_kernels WHERE branch = $5 AND $6 IN ('VERDICT_UNSPECIFIED', verdict)))sql";
      latest =
          "SELECT job, position, coalesce(verdict, run_verdict) AS verdict FROM branch_kernels WHERE kernel "
          "= page.kernel AND branch = $5";
    }
    if (const std::string exact = FindExactly(sql, caller, request.query()); !exact.empty()) {
      parameters.emplace_back(exact);
      absl::StrAppend(&conditions, " AND kernel = ANY ($", parameters.size(), "::uuid[])");
    } else {
      WAVEGATE_ASSIGN_OR_RETURN(const std::string words, MatchWords(request.query(), parameters));
      conditions += words;
    }
    const Rows rows = sql.Query(
        absl::StrCat("SELECT jsonb_build_object('id', id, 'name', name, 'arch', arch, 'latest', ",
                     RunJson("latest.job", "latest.position"),
                     R"sql( || jsonb_build_object('verdict', latest.verdict)), page.number
        FROM (SELECT kernel, number FROM kernel_names WHERE number < $1 AND $3 IN ('', target))sql",
                     conditions, " AND ", KernelInScope("$4"),
                     " ORDER BY number DESC LIMIT $2) AS page JOIN kernels ON id = kernel, LATERAL (", latest,
                     ") AS latest ORDER BY page.number DESC"),
        parameters);
    WAVEGATE_RETURN_IF_ERROR(TakePage(rows, page, *response.mutable_kernels()));
    response.set_next_page_token(page.next_token());
    return response;
  });
}

absl::StatusOr<v1::Timeline> GetTimeline(Database& database, const Caller& caller,
                                         const v1::GetTimelineRequest& request) {
  WAVEGATE_ASSIGN_OR_RETURN(const Page page, Page::Start(request, 0));
  constexpr char kOnTarget[] = R"sql(
      SELECT jsonb_build_object('targets', array_agg(DISTINCT target)),
             coalesce(array_agg(kernel) FILTER (WHERE $2 IN ('', target)), '{}')
      FROM kernel_names WHERE kernel = ANY ($1::uuid[]))sql";
  const std::string outline = absl::StrCat(
      "SELECT jsonb_build_object('branches', ARRAY(SELECT ", kBranchJson,
      " FROM branches WHERE id IN (SELECT branch FROM branch_kernels WHERE kernel = ANY ($1::uuid[])) AND ",
      InScope("repository", "$3"), " ORDER BY", kBranchOrder, "), 'hazards', ARRAY(SELECT ",
      HazardJson("hazards"), R"sql(
          FROM hazards WHERE kernel = ANY ($1) AND branch = $2 AND state <> 'FIXED'
          ORDER BY state DESC, id),
      'other_runs', ARRAY(SELECT )sql",
      RunJson("other.job", "other.position"), R"sql( FROM (
          SELECT job, position FROM kernel_results JOIN jobs ON number = job
          WHERE kernel = ANY ($1) AND commit_id IS NULL AND NOT )sql",
      kIsHelperJob, " AND ", JobInScope("$3"), " ORDER BY job DESC, position LIMIT 20) AS other))");
  return database.Transact<v1::Timeline>([&](Session& sql) -> absl::StatusOr<v1::Timeline> {
    WAVEGATE_ASSIGN_OR_RETURN(const Row namesakes, FindNamesakes(sql, caller, request.kernel_id()));
    const Row found = sql.Query(kOnTarget, {namesakes.Text(0), request.target()})[0];
    const std::string& kernels = found.Text(1);
    const std::optional<ChosenBranch> chosen =
        ChooseBranch(sql, caller, request.repository(), request.branch(), kernels);
    WAVEGATE_ASSIGN_OR_RETURN(
        v1::Timeline timeline,
        FromJson<v1::Timeline>(sql.Query(outline, {kernels, chosen ? chosen->id : 0, ScopeOf(caller)})[0]));
    WAVEGATE_ASSIGN_OR_RETURN(const v1::Timeline targets, FromJson<v1::Timeline>(found));
    timeline.MergeFrom(targets);
    timeline.set_kernel(namesakes.Text(1));
    if (!chosen) return timeline;
    *timeline.mutable_branch() = chosen->branch;
    WAVEGATE_RETURN_IF_ERROR(AddEntries(sql, kernels, chosen->id, page, timeline));
    return timeline;
  });
}

}  // namespace wavegate::store
