#include <CLI/CLI.hpp>
#include <memory>
#include <utility>

#include "cli/check_flags.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/local_check.h"
#include "cli/not_empty.h"
#include "common/report/assemble.h"

namespace wavegate::cli {
namespace {

bool AsksForReplay(const v1::CheckOptions& options) {
  return !options.shapes().empty() || !options.replay().launch().empty() ||
         !options.replay().launch_folder().empty() || options.replay().grid() != 0;
}

absl::StatusOr<int> Inspect(const CheckFlags& flags) {
  if (flags.style.format == report::Format::kSarif || flags.style.format == report::Format::kRaceLog)
    return absl::InvalidArgumentError("--format: inspect prints text, json or markdown");
  absl::StatusOr<CheckRequest> request = MakeCheckRequest(flags);
  if (!request.ok()) return request.status();
  v1::CheckOptions& options = request->options;
  if (options.only() == v1::ANALYSIS_UNSPECIFIED && !AsksForReplay(options)) options.set_only(v1::STATIC);
  absl::StatusOr<v1::Report> report = CheckLocally(request->inputs, options, flags.jobs);
  if (!report.ok()) return report.status();
  return PrintReport(report::AssembleInspection(*std::move(report), options), flags.style);
}

}  // namespace

Command AddInspectCommand(CLI::App& app) {
  CLI::App* parser = app.add_subcommand("inspect", "Show kernels' resources, instructions and waits");
  parser->footer("Exit status: 0 every pattern holds, 1 one does not, 2 bad input or usage, 3 undecided.");
  auto flags = std::make_shared<CheckFlags>();
  v1::InspectOptions* inspect = flags->options.mutable_inspect();
  const auto add_pattern_flag = [&](const char* name, const char* help, auto* patterns) {
    const auto take = [patterns](const CLI::results_t& texts) {
      patterns->Add(texts.begin(), texts.end());
      return true;
    };
    parser->add_option(name, take, help)->type_name("PATTERN")->take_all()->check(NotEmpty);
  };
  add_pattern_flag("--expect", "Require this in every kernel: matrix, load-128, direct-to-lds, 'v_mfma_*'...",
                   inspect->mutable_expect());
  add_pattern_flag("--forbid", "Allow this in no kernel: scratch, 'v_div_*'...", inspect->mutable_forbid());
  AddCheckFlags(*parser, *flags);
  parser->remove_option(parser->get_option("--cause"));
  return {parser, [flags] { return Inspect(*flags); }};
}

}  // namespace wavegate::cli
