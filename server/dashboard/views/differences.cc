#include "server/dashboard/views/differences.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "absl/strings/escaping.h"
#include "common/base/status_macros.h"
#include "server/store/jobs.h"
#include "server/store/page.h"
#include "server/store/results.h"

namespace wavegate::store {
namespace {

// Jobs of up to this many kernels are compared whole.
constexpr int64_t kFewKernels = 12;

// The layout of pack_versions().
constexpr size_t kVersionBytes = 32;
constexpr size_t kIdBytes = 16;

std::string LoadVersions(Session& sql, int64_t job) {
  return sql.Query("SELECT encode(versions, 'base64') FROM job_versions WHERE job = $1", {job})
      .at(0)
      .Bytes(0);
}

// One kernel's versions that are in only one of the jobs.
struct Change {
  std::string_view id;
  bool failed = false;
  bool fails = false;
  bool remains = false;
  bool has_doubt = false;

  // New failures come first, and removed kernels last.
  auto Rank() const { return std::tuple(!fails || failed, !remains, fails || !failed, !has_doubt, id); }
};

// The ids point into the arguments.
std::vector<Change> CompareVersions(std::string_view before, std::string_view after) {
  std::vector<Change> changes;
  while (!before.empty() || !after.empty()) {
    const int order = before.substr(0, kVersionBytes).compare(after.substr(0, kVersionBytes));
    if (order == 0) {
      before = before.substr(kVersionBytes);
      after = after.substr(kVersionBytes);
      continue;
    }
    const bool is_after = before.empty() || (!after.empty() && order > 0);
    std::string_view& side = is_after ? after : before;
    const std::string_view id = side.substr(0, kIdBytes);
    if (changes.empty() || changes.back().id != id) changes.push_back({.id = id});
    Change& change = changes.back();
    const char verdict = side.at(kIdBytes);
    (is_after ? change.fails : change.failed) |= verdict == 'H';
    change.remains |= is_after;
    change.has_doubt |= verdict != 'C';
    side = side.substr(kVersionBytes);
  }
  return changes;
}

// Returns the ids of the changes that fit the page, whose key counts changes.
Parameter TakeChanges(Session& sql, int64_t before, int64_t after, std::span<Change> changes, Page& page) {
  std::vector<std::string> kernels;
  const int64_t first = std::clamp<int64_t>(page.last_key(), 0, std::ssize(changes));
  const int64_t end = std::min(first + page.rows_wanted(), std::ssize(changes));
  std::ranges::partial_sort(changes, changes.begin() + end, {}, &Change::Rank);
  for (const Change& change : changes.subspan(first, end - first))
    kernels.push_back(absl::BytesToHexString(std::string(change.id)));
  size_t taken = 0;
  for (const Row& row : sql.Query(R"sql(
      SELECT (SELECT sum(size_bytes) FROM kernel_results WHERE job IN ($1, $2) AND kernel = id)
      FROM unnest($3::uuid[]) WITH ORDINALITY AS page (id, place) ORDER BY place)sql",
                                  {before, after, Array(kernels)})) {
    if (!page.Take(page.last_key() + 1, row.Integer(0))) break;
    ++taken;
  }
  kernels.resize(taken);
  return Array(kernels);
}

// With null `kernels`, it takes any.
Differences::Side LoadSide(Session& sql, int64_t job, const Parameter& kernels) {
  const Rows positions = sql.Query(R"sql(
      SELECT ARRAY(SELECT position FROM kernel_results WHERE job = $1 AND ($2::uuid[] IS NULL OR kernel = ANY ($2))))sql",
                                   {job, kernels});
  Differences::Side side = {LoadOutline(sql, job)};
  for (auto& [position, kernel] : LoadKernels(sql, job, positions[0].Text(0))) {
    kernel.mutable_report()->clear_listing();
    *side.report.mutable_files(static_cast<int>(kernel.input_index()))->add_kernels() =
        std::move(*kernel.mutable_report());
    side.positions.push_back(position);
  }
  return side;
}

}  // namespace

absl::StatusOr<Differences> FindDifferences(Database& database, const v1::ListChangesRequest& request) {
  WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, 0));
  return database.Transact<Differences>([&](Session& sql) -> absl::StatusOr<Differences> {
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t after, FindReportedJob(sql, request.job_id()));
    WAVEGATE_ASSIGN_OR_RETURN(const int64_t before, FindReportedJob(sql, request.baseline_job_id()));
    const std::string old_versions = LoadVersions(sql, before);
    const std::string new_versions = LoadVersions(sql, after);
    std::vector<Change> changes = CompareVersions(old_versions, new_versions);
    const Rows largest = sql.Query("SELECT max(kernels) FROM jobs WHERE number IN ($1, $2)", {before, after});
    const Parameter kernels =
        largest[0].Integer(0) <= kFewKernels ? std::nullopt : TakeChanges(sql, before, after, changes, page);
    return Differences{LoadSide(sql, before, kernels), LoadSide(sql, after, kernels), page.next_token(),
                       static_cast<uint32_t>(changes.size())};
  });
}

}  // namespace wavegate::store
