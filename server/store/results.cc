#include "server/store/results.h"

#include <limits>
#include <map>

#include "absl/strings/str_replace.h"
#include "common/base/status_macros.h"
#include "server/store/jobs.h"
#include "server/store/json_row.h"
#include "server/store/page.h"

namespace wavegate::store {
namespace {

std::string ToLikePattern(const std::string& glob) {
  return absl::StrReplaceAll(glob, {{"\\", "\\\\"}, {"%", "\\%"}, {"_", "\\_"}, {"*", "%"}, {"?", "_"}});
}

}  // namespace

v1::Report LoadOutline(Session& sql, int64_t job) {
  return sql.Query("SELECT encode(outline, 'base64') FROM jobs WHERE number = $1", {job})[0]
      .Parse<v1::Report>(0);
}

std::map<int64_t, v1::KernelResult> LoadKernels(Session& sql, int64_t job, const Parameter& positions) {
  std::map<int64_t, v1::KernelResult> kernels;
  for (const Row& row : sql.Query(R"sql(
      SELECT position, input, encode(report, 'base64') FROM kernel_results
      WHERE job = $1 AND ($2::integer[] IS NULL OR position = ANY ($2)))sql",
                                  {job, positions})) {
    v1::KernelResult& kernel = kernels[row.Integer(0)];
    kernel.set_input_index(row.Integer(1));
    *kernel.mutable_report() = row.Parse<v1::KernelReport>(2);
  }
  for (const Row& row : sql.Query(R"sql(
      SELECT kernel_position, encode(finding, 'base64') FROM findings
      WHERE job = $1 AND ($2::integer[] IS NULL OR kernel_position = ANY ($2)) ORDER BY position)sql",
                                  {job, positions})) {
    *kernels.at(row.Integer(0)).mutable_report()->add_findings() = row.Parse<v1::Finding>(1);
  }
  return kernels;
}

absl::StatusOr<v1::Report> GetReport(Database& database, const std::string& job_id) {
  return database.Transact<v1::Report>([&](Session& sql) -> absl::StatusOr<v1::Report> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, job_id));
    v1::Report report = LoadOutline(sql, job);
    for (auto& [position, kernel] : LoadKernels(sql, job, std::nullopt)) {
      *report.mutable_files(kernel.input_index())->add_kernels() = std::move(*kernel.mutable_report());
    }
    return report;
  });
}

absl::StatusOr<v1::ListKernelsResponse> ListKernels(Database& database,
                                                    const v1::ListKernelsRequest& request) {
  using Response = v1::ListKernelsResponse;
  WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, -1));
  return database.Transact<Response>([&](Session& sql) -> absl::StatusOr<Response> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, request.job_id()));
    std::vector<std::string> positions;
    for (const Row& row :
         sql.Query(R"sql(
        SELECT position, size_bytes FROM kernel_results
        WHERE job = $1 AND position > $2::bigint AND ($3 = 'VERDICT_UNSPECIFIED' OR verdict = $3)
        ORDER BY position LIMIT $4)sql",
                   {job, page.last_key(), v1::Verdict_Name(request.verdict()), page.rows_wanted()})) {
      if (!page.Take(row.Integer(0), row.Integer(1))) break;
      positions.push_back(row.Text(0));
    }
    Response response;
    for (auto& [position, kernel] : LoadKernels(sql, job, Array(positions)))
      *response.add_kernels() = std::move(kernel);
    response.set_next_page_token(page.next_token());
    return response;
  });
}

absl::StatusOr<v1::ListFindingsResponse> ListFindings(Database& database,
                                                      const v1::ListFindingsRequest& request) {
  using Response = v1::ListFindingsResponse;
  WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, -1));
  return database.Transact<Response>([&](Session& sql) -> absl::StatusOr<Response> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, request.job_id()));
    Response response;
    for (const Row& row : sql.Query(R"sql(
        SELECT findings.position, input, name, arch, encode(finding, 'base64')
        FROM findings JOIN kernel_results AS results ON (results.job, results.position) = (findings.job, kernel_position)
                      JOIN kernels ON id = kernel
        WHERE findings.job = $1 AND findings.position > $2::bigint
          AND ($3 = 'SEVERITY_UNSPECIFIED' OR severity = $3) AND ($4 = '' OR kind = $4) AND ($6 = '' OR cause = $6)
        ORDER BY findings.position LIMIT $5)sql",
                                    {job, page.last_key(), v1::Severity_Name(request.severity()),
                                     request.kind(), page.rows_wanted(), request.cause()})) {
      if (!page.Take(row.Integer(0), std::ssize(row.Text(2)) + std::ssize(row.Text(4)))) break;
      v1::FindingResult& result = *response.add_findings();
      result.set_input_index(row.Integer(1));
      result.set_kernel(row.Text(2));
      result.set_arch(row.Text(3));
      *result.mutable_finding() = row.Parse<v1::Finding>(4);
    }
    response.set_next_page_token(page.next_token());
    return response;
  });
}

absl::StatusOr<v1::ListCausesResponse> ListCauses(Database& database, const v1::ListCausesRequest& request) {
  using Response = v1::ListCausesResponse;
  WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, -1));
  return database.Transact<Response>([&](Session& sql) -> absl::StatusOr<Response> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t job, FindReportedJob(sql, request.job_id()));
    const v1::Report outline = LoadOutline(sql, job);
    Response response;
    for (int index = 0; index < outline.causes_size(); ++index) {
      if (index <= page.last_key()) continue;
      if (!page.Take(index, static_cast<int64_t>(outline.causes(index).ByteSizeLong()))) break;
      *response.add_causes() = outline.causes(index);
    }
    response.set_next_page_token(page.next_token());
    return response;
  });
}

absl::StatusOr<v1::ListKernelHistoryResponse> ListKernelHistory(Database& database, const Caller& caller,
                                                                const v1::ListKernelHistoryRequest& request) {
  // A page's key is the job's number, shifted left, and the kernel's position.
  const std::string list = absl::StrCat(R"sql(
      SELECT jsonb_build_object(
          'job_id', job_id, 'labels', labels, 'create_time', create_time, 'kernel', name, 'arch', arch,
          'code_sha256', code_sha256, 'verdict', verdict,
          'fingerprints', ARRAY(SELECT fingerprint FROM findings
                                WHERE (job, kernel_position) = (page.job, page.position) AND NOT suppressed
                                ORDER BY position)),
        (job << 32) + position
      FROM (SELECT job, position, jobs.id AS job_id, labels, create_time, name, arch, code_sha256, results.verdict
            FROM kernel_results AS results JOIN kernels ON kernels.id = kernel JOIN jobs ON number = job
            WHERE (job, position) < ($1::bigint >> 32, $1::bigint & 4294967295)
              AND ($2 = '' OR name LIKE $2) AND ($3 = '' OR $3 IN (arch, split_part(arch, ':', 1)))
              AND ($4 = '' OR code_sha256 = $4) AND labels @> jsonb_object($5::text[]) AND owner <> $7
              AND )sql",
                                        JobInScope("$8"), R"sql(
            ORDER BY job DESC, position DESC LIMIT $6) AS page
      ORDER BY job DESC, position DESC)sql");
  WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, std::numeric_limits<int64_t>::max()));
  WAVEGATE_ASSIGN_OR_RETURN(
      const Rows rows, database.Query(list, {page.last_key(), ToLikePattern(request.kernel()), request.arch(),
                                             request.code_sha256(), Labels(request.labels()),
                                             page.rows_wanted(), kListingOwner, ScopeOf(caller)}));
  v1::ListKernelHistoryResponse response;
  WAVEGATE_RETURN_IF_ERROR(TakePage(rows, page, *response.mutable_entries()));
  response.set_next_page_token(page.next_token());
  return response;
}

}  // namespace wavegate::store
