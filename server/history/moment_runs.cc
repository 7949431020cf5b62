#include "server/history/moment_runs.h"

#include <filesystem>

#include "absl/strings/str_split.h"
#include "server/store/job_options.h"
#include "server/store/results.h"

namespace wavegate::store {
namespace {

using RunsByKernel = std::map<std::string, MomentRuns>;

// `errors` are whole findings in base64, and `others` are each a kind and a fingerprint.
void AddFindings(const std::string& errors, const std::string& others, v1::KernelReport& report) {
  const Row encoded(absl::StrSplit(errors, ',', absl::SkipEmpty()));
  for (size_t i = 0; i < encoded.size(); ++i) *report.add_findings() = encoded.Parse<v1::Finding>(i);
  for (const absl::string_view other : absl::StrSplit(others, ',', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> names = absl::StrSplit(other, ' ');
    v1::Finding& finding = *report.add_findings();
    finding.set_kind(names.first);
    finding.set_fingerprint(names.second);
  }
}

std::string NameWithin(const std::filesystem::path& root, const std::filesystem::path& name) {
  const std::filesystem::path within = name.lexically_normal().lexically_relative(root.lexically_normal());
  return root.empty() || within.empty() ? name.lexically_normal() : within;
}

void AddRuns(Session& sql, const JobRef& source, const std::string& root, const JobOptions& options,
             const Parameter& kernels, RunsByKernel& found) {
  const Rows rows = sql.Query(R"sql(
      SELECT kernel, input, encode(report, 'base64'), errors, others FROM kernel_results AS results, LATERAL (
        SELECT string_agg(encode(finding, 'base64'), ',' ORDER BY position) FILTER (WHERE severity = 'ERROR') AS errors,
               string_agg(kind || ' ' || fingerprint, ',') FILTER (WHERE severity <> 'ERROR') AS others
        FROM findings WHERE job = $1 AND kernel_position = results.position) AS own
      WHERE job = $1 AND kernel = ANY ($2::uuid[]) ORDER BY position)sql",
                              {source.job, kernels});
  if (rows.empty()) return;
  const v1::Report outline = LoadOutline(sql, source.job);
  std::map<const v1::CheckOptions*, diff::Conditions> conditions;
  for (const Row& row : rows) {
    const int input = static_cast<int>(row.Integer(1));
    KernelRun run = {source, NameWithin(root, outline.files(input).name()),
                     conditions.try_emplace(&options(input), options(input)).first->second,
                     row.Parse<v1::KernelReport>(2)};
    run.report.clear_listing();
    AddFindings(row.Text(3), row.Text(4), run.report);
    found[row.Text(0)].runs.push_back(std::move(run));
  }
}

void AddTree(Session& sql, const JobRef& source, const v1::CheckOptions& options, const Parameter& kernels,
             RunsByKernel& found) {
  const WholeTree tree = {source, diff::Conditions(options).build};
  for (const Row& row :
       sql.Query("SELECT id, name, arch FROM kernels WHERE id = ANY ($1::uuid[])", {kernels})) {
    if (diff::WouldSelect(options, row.Text(1), row.Text(2))) found[row.Text(0)].trees.push_back(tree);
  }
}

}  // namespace

RunsByKernel LoadRuns(Session& sql, int64_t branch, Moment moment, const Parameter& kernels) {
  RunsByKernel found;
  for (const Row& job : sql.Query(R"sql(
      SELECT jsonb_build_object('labels', labels), number, commit_id, state = 'SUCCEEDED'
      FROM commits JOIN jobs ON commit_id = commits.id
      WHERE branch = $1 AND place > $2::bigint[] AND place < $3::bigint[] ORDER BY place, number)sql",
                                  {branch, moment.ToArray(), moment.Next().ToArray()})) {
    const Origin origin = ReadOrigin(job);
    const JobRef source = {job.Integer(1), job.Integer(2), origin.whole_tree};
    const JobOptions options(sql, source.job);
    AddRuns(sql, source, origin.root, options, kernels, found);
    // A file that could not be checked may hold any kernel.
    if (!source.tree.empty() && job.Boolean(3)) AddTree(sql, source, options.of_job(), kernels, found);
  }
  return found;
}

}  // namespace wavegate::store
