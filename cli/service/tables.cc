#include "cli/service/tables.h"

#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "common/report/page.h"
#include "common/report/wording.h"

namespace wavegate::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

constexpr size_t kHashDigits = 12;

std::string Align(const Table& table) {
  std::vector<report::Row> rows;
  for (const std::vector<std::string>& cells : table) {
    report::Row& row = rows.emplace_back();
    for (const std::string& cell : cells) row.push_back({cell});
  }
  return absl::StrJoin(report::AlignColumns(rows, /*color=*/false), "\n") + "\n";
}

template <typename Enum>
std::string Word(Enum value) {
  const auto* known = google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value);
  return value == 0 || known == nullptr ? "-" : absl::AsciiStrToLower(known->name());
}

std::string Time(const google::protobuf::Timestamp& time) {
  if (time.seconds() == 0) return "-";
  return absl::FormatTime("%FT%TZ", absl::FromUnixSeconds(time.seconds()), absl::UTCTimeZone());
}

std::string Labels(const google::protobuf::Map<std::string, std::string>& labels) {
  return absl::StrJoin(std::map<std::string, std::string>(labels.begin(), labels.end()), " ",
                       absl::PairFormatter("="));
}

}  // namespace

std::string Status(const v1::Job& job) {
  const v1::JobProgress& now = job.progress();
  return absl::StrCat(Word(job.state()), ": ", now.files_done(), "/", now.files(), " files, ",
                      now.kernels_done(), "/", now.kernels(), " kernels, ", now.kernels_cached(),
                      " from the cache");
}

std::string ToText(const v1::Job& job) {
  Table table = {{"job", job.id()},
                 {"title", job.title()},
                 {"state", Status(job)},
                 {"verdict", Word(job.verdict())},
                 {"owner", job.owner()},
                 {"priority", Word(job.priority())},
                 {"created", Time(job.create_time())},
                 {"started", Time(job.start_time())},
                 {"ended", Time(job.end_time())}};
  if (!job.labels().empty()) table.push_back({"labels", Labels(job.labels())});
  if (!job.error().empty()) table.push_back({"error", job.error()});
  if (job.expired()) table.push_back({"expired", "its files and log have been removed"});
  return Align(table);
}

std::string ToText(const v1::ListJobsResponse& list) {
  Table table = {{"JOB", "CREATED", "STATE", "VERDICT", "OWNER", "TITLE"}};
  for (const v1::Job& job : list.jobs()) {
    table.push_back({job.id(), Time(job.create_time()), Word(job.state()), Word(job.verdict()), job.owner(),
                     job.title()});
  }
  return Align(table);
}

std::string ToText(const v1::ListKernelsResponse& list) {
  Table table = {{"VERDICT", "FINDINGS", "TARGET", "KERNEL"}};
  for (const v1::KernelResult& result : list.kernels()) {
    const v1::KernelReport& kernel = result.report();
    table.push_back(
        {Word(kernel.verdict()), absl::StrCat(kernel.findings_size()), kernel.arch(), kernel.name()});
  }
  return Align(table);
}

std::string ToText(const v1::ListFindingsResponse& list) {
  Table table = {{"FINGERPRINT", "SEVERITY", "KIND", "ADDRESS", "KERNEL"}};
  for (const v1::FindingResult& result : list.findings()) {
    const v1::Finding& finding = result.finding();
    table.push_back({finding.fingerprint(),
                     finding.suppression_reason().empty() ? Word(finding.severity()) : "suppressed",
                     finding.kind(), finding.consumer().address(), result.kernel()});
  }
  return Align(table);
}

std::string ToText(const v1::ListArtifactsResponse& list) {
  Table table = {{"NAME", "HOLDS"}};
  for (const v1::Artifact& artifact : list.artifacts()) {
    table.push_back(
        {artifact.name(), artifact.file_name().empty() ? artifact.content_type() : artifact.file_name()});
  }
  return Align(table);
}

std::string ToText(const v1::ListKernelHistoryResponse& list) {
  Table table = {{"JOB", "CREATED", "VERDICT", "FINDINGS", "TARGET", "CODE", "KERNEL", "LABELS"}};
  for (const v1::HistoryEntry& entry : list.entries()) {
    table.push_back({entry.job_id(), Time(entry.create_time()), Word(entry.verdict()),
                     absl::StrCat(entry.fingerprints_size()), entry.arch(),
                     entry.code_sha256().substr(0, kHashDigits), entry.kernel(), Labels(entry.labels())});
  }
  return Align(table);
}

std::string ToText(const v1::DeleteCommitResponse& deleted) {
  Table table;
  for (const std::string& job : deleted.job_ids()) table.push_back({"deleted job", job});
  return Align(table);
}

std::string ToText(const v1::ListTokensResponse& list) {
  Table table = {{"NAME", "ROLE", "CREATED", "SOURCE", "REPOSITORIES"}};
  for (const v1::Token& token : list.tokens()) {
    table.push_back({token.name(), Word(token.role()), Time(token.create_time()),
                     token.from_file() ? "file" : "created",
                     token.repositories().empty() ? "-" : absl::StrJoin(token.repositories(), " ")});
  }
  return Align(table);
}

std::string ToText(const v1::Token& token) {
  return token.secret().empty() ? "revoked " + report::Printable(token.name()) + "\n" : token.secret() + "\n";
}

}  // namespace wavegate::cli
