#include "server/history/triage.h"

#include <limits>
#include <map>

#include "absl/strings/ascii.h"
#include "common/base/status_macros.h"
#include "server/history/recording.h"
#include "server/history/rework.h"
#include "server/store/jobs.h"
#include "server/store/json_row.h"
#include "server/store/kernel_id.h"
#include "server/store/page.h"

namespace wavegate::store {
namespace {

constexpr size_t kMaxReasonBytes = 2000;

// Gives the decision on fingerprint $3, then the branches, kernels and first commits of the hazards that it
// marked.
constexpr char kDecide[] = R"sql(
    WITH covered AS (
      SELECT $3::text AS fingerprint
      UNION SELECT fingerprint FROM findings WHERE $7 AND job = $8 AND severity = 'ERROR'
        AND kernel_position IN (SELECT position FROM kernel_results WHERE job = $8 AND kernel = $9)
    ), marked AS (
      UPDATE hazards SET triage = $4, state = hazard_state(fixed_commit, removed_commit, suppressed, $4)
      WHERE fingerprint IN (TABLE covered) AND ($2::uuid IS NULL OR kernel = $2)
        AND branch IN (SELECT id FROM branches WHERE repository = $1)
      RETURNING branch, kernel, first_commit
    ), added AS (
      INSERT INTO triage (repository, kernel_id, fingerprint, state, reason, author)
      SELECT $1, $2, fingerprint, $4, $5, $6 FROM covered RETURNING *)
    SELECT to_jsonb(added), ARRAY(SELECT DISTINCT branch FROM marked), ARRAY(SELECT DISTINCT kernel FROM marked),
           ARRAY(SELECT DISTINCT first_commit FROM marked)
    FROM added WHERE fingerprint = $3)sql";

absl::Status Validate(const v1::SetTriageRequest& request) {
  if (request.state() == v1::Triage::STATE_UNSPECIFIED || !v1::Triage::State_IsValid(request.state()))
    return absl::InvalidArgumentError("state must be CONFIRMED, ACCEPTED, FALSE_POSITIVE or UNTRIAGED");
  if (absl::StripAsciiWhitespace(request.reason()).empty() || request.reason().size() > kMaxReasonBytes)
    return absl::InvalidArgumentError(absl::StrCat("give a reason, of at most ", kMaxReasonBytes, " bytes"));
  return CheckKernelId(request.kernel_id());
}

// The id of a kernel that has the finding.
absl::StatusOr<std::string> FindSubject(Session& sql, int64_t job, const v1::SetTriageRequest& request) {
  const Rows rows = sql.Query(R"sql(
      SELECT DISTINCT kernel
      FROM findings JOIN kernel_results AS results ON (results.job, results.position) = (findings.job, kernel_position)
      WHERE findings.job = $1 AND fingerprint = $2 AND ($3 = '' OR kernel = nullif($3, '')::uuid) LIMIT 2)sql",
                              {job, request.fingerprint(), request.kernel_id()});
  if (rows.empty())
    return absl::NotFoundError("the job has no finding '" + request.fingerprint() + "' there");
  if (rows.size() == 1 || (request.every_kernel() && !request.every_error())) return rows[0].Text(0);
  return absl::InvalidArgumentError("several kernels have this fingerprint: give kernel_id");
}

}  // namespace

absl::StatusOr<v1::Triage> SetTriage(Database& database, const v1::SetTriageRequest& request,
                                     const std::string& author) {
  WAVEGATE_RETURN_IF_ERROR(Validate(request));
  return database.Transact<v1::Triage>([&](Session& sql) -> absl::StatusOr<v1::Triage> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, request.job_id()));
    WAVEGATE_ASSIGN_OR_RETURN(const std::string kernel, FindSubject(sql, job, request));
    const std::string repository =
        sql.Query("SELECT labels ->> 'repository' FROM jobs WHERE number = $1", {job})[0].Text(0);
    LockRepository(sql, repository);
    const Row done =
        sql.Query(kDecide, {repository, request.every_kernel() ? Parameter(std::nullopt) : Parameter(kernel),
                            request.fingerprint(), v1::Triage::State_Name(request.state()),
                            std::string(absl::StripAsciiWhitespace(request.reason())), author,
                            request.every_error(), job, kernel})[0];
    RegroupHazards(sql, done.Text(1), done.Text(2), done.Text(3));
    return FromJson<v1::Triage>(done);
  });
}

absl::StatusOr<v1::ListTriageResponse> ListTriage(Database& database, const Caller& caller,
                                                  const v1::ListTriageRequest& request) {
  const std::string list = absl::StrCat(R"sql(
      SELECT to_jsonb(triage), id FROM triage
      WHERE id < $1 AND $2 IN ('', repository) AND $3 IN ('', fingerprint) AND )sql",
                                        InScope("repository", "$5"), " ORDER BY id DESC LIMIT $4");
  WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, std::numeric_limits<int64_t>::max()));
  WAVEGATE_ASSIGN_OR_RETURN(
      const Rows rows, database.Query(list, {page.last_key(), request.repository(), request.fingerprint(),
                                             page.rows_wanted(), ScopeOf(caller)}));
  v1::ListTriageResponse response;
  WAVEGATE_RETURN_IF_ERROR(TakePage(rows, page, *response.mutable_decisions()));
  response.set_next_page_token(page.next_token());
  return response;
}

report::Excuse LoadExcuses(Session& sql, int64_t job) {
  struct Decision {
    int64_t id = 0;
    std::string excuse;
  };
  // By fingerprint, then by kernel id, which is empty for every kernel.
  std::map<std::string, std::map<std::string, Decision>> decisions;
  for (const Row& row : sql.Query(R"sql(
      SELECT fingerprint, kernel_id, id,
             $2 || CASE state WHEN 'ACCEPTED' THEN 'accepted' WHEN 'FALSE_POSITIVE' THEN 'false' END
                || ' by ' || author || ': ' || reason
      FROM triage WHERE repository = (SELECT coalesce(labels ->> 'repository', '') FROM jobs WHERE number = $1)
      ORDER BY id)sql",
                                  {job, kTriagedAs})) {
    decisions[row.Text(0)][row.Text(1)] = {row.Integer(2), row.Text(3)};
  }
  return [decisions = std::move(decisions)](const v1::KernelReport& kernel, const v1::Finding& finding) {
    Decision latest;
    const auto consider = [&](const std::string& fingerprint) {
      const auto found = decisions.find(fingerprint);
      if (found == decisions.end()) return;
      for (const std::string& scope : {KernelId(kernel), std::string()}) {
        const auto decision = found->second.find(scope);
        if (decision != found->second.end() && decision->second.id > latest.id) latest = decision->second;
      }
    };
    consider(finding.fingerprint());
    for (const v1::Finding::Pair& pair : finding.pairs()) consider(pair.fingerprint());
    return latest.excuse;
  };
}

}  // namespace wavegate::store
