#include <CLI/CLI.hpp>
#include <memory>
#include <utility>

#include "cli/check_flags.h"
#include "cli/command.h"
#include "cli/console.h"
#include "report/assemble.h"

namespace wavegate::cli {
namespace {

absl::StatusOr<std::vector<runner::FileResult>> RunWithProgress(const CheckRequest& request, int jobs) {
  ProgressLine line;
  const runner::Settings settings = {.jobs = jobs,
                                     .on_progress = [&](const runner::Progress& now) { line.Update(now); }};
  return runner::RunAll(request.inputs, request.options, settings);
}

absl::StatusOr<int> Check(const CheckFlags& flags) {
  const absl::StatusOr<CheckRequest> request = MakeCheckRequest(flags);
  if (!request.ok()) return request.status();
  auto results = RunWithProgress(*request, flags.jobs);
  if (!results.ok()) return results.status();

  std::vector<v1::FileReport> files;
  std::string engine_version;
  for (runner::FileResult& result : *results) {
    files.push_back(std::move(result.report));
    if (engine_version.empty()) engine_version = result.engine_version;
  }
  return PrintReport(report::Assemble(std::move(files), request->options, engine_version), flags.style);
}

}  // namespace

Command AddCheckCommand(CLI::App& app) {
  CLI::App* parser = app.add_subcommand("check", "Check kernels on this machine");
  auto flags = std::make_shared<CheckFlags>();
  AddCheckFlags(*parser, *flags);
  return {parser, [flags] { return Check(*flags); }};
}

}  // namespace wavegate::cli
