#include "cli/local_check.h"

#include <utility>

#include "cli/console.h"
#include "common/report/assemble.h"
#include "workers/runner/versions.h"

namespace wavegate::cli {

absl::StatusOr<v1::Report> CheckLocally(std::span<const runner::Input> inputs,
                                        const v1::CheckOptions& options, int jobs, size_t earlier) {
  ProgressLine line;
  const runner::Settings settings = {.jobs = jobs,
                                     .on_progress = [&](const runner::Progress& now) { line.Update(now); }};
  auto results = earlier == 0 ? runner::RunAll(inputs, options, settings)
                              : runner::RunVersions(inputs, earlier, options, settings);
  if (!results.ok()) return results.status();

  std::vector<v1::FileReport> files;
  std::string engine_version;
  for (runner::FileResult& result : *results) {
    files.push_back(std::move(result.report));
    if (engine_version.empty()) engine_version = result.engine_version;
  }
  return report::Assemble(std::move(files), options, engine_version);
}

}  // namespace wavegate::cli
