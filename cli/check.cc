#include <CLI/CLI.hpp>
#include <memory>

#include "cli/check_flags.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/local_check.h"
#include "cli/saved_outputs.h"

namespace wavegate::cli {
namespace {

absl::StatusOr<int> Check(const CheckFlags& flags) {
  const absl::StatusOr<CheckRequest> request = MakeCheckRequest(flags);
  if (!request.ok()) return request.status();
  absl::StatusOr<v1::Report> report = CheckLocally(request->inputs, request->options, flags.jobs);
  if (!report.ok()) return report.status();
  if (absl::Status status = SaveOutputs(flags, *report); !status.ok()) return status;
  return PrintReport(*report, flags.style);
}

}  // namespace

Command AddCheckCommand(CLI::App& app) {
  CLI::App* parser = app.add_subcommand("check", "Check kernels on this machine");
  auto flags = std::make_shared<CheckFlags>();
  AddCheckFlags(*parser, *flags);
  AddSaveOutputsFlag(*parser, *flags);
  return {parser, [flags] { return Check(*flags); }};
}

}  // namespace wavegate::cli
