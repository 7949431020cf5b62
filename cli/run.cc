#include <unistd.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "analyzers/isa/target.h"
#include "cli/check_flags.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/scratch_folder.h"
#include "common/base/environment.h"
#include "common/base/status_macros.h"
#include "common/base/target_names.h"
#include "common/base/utf8.h"
#include "common/report/assemble.h"
#include "common/report/wording.h"
#include "workers/runner/program_run.h"

namespace wavegate::cli {
namespace {

using namespace std::chrono_literals;

// The program writes to the terminal too, so a line cannot be redrawn.
auto ProgressLines() {
  return [next = std::chrono::steady_clock::now() + 5s](const runner::ProgramProgress& progress) mutable {
    if (std::chrono::steady_clock::now() < next || progress.running_kernel.empty()) return;
    next = std::chrono::steady_clock::now() + 5s;
    std::cerr << absl::StrFormat("wavegate: %d s, launch %d, %s\n", progress.processor_time / 1s,
                                 progress.launches, report::Printable(progress.running_kernel));
  };
}

absl::StatusOr<int> Run(RunFlags flags) {
  runner::ProgramSettings settings{
      .command = flags.command, .jobs = flags.check.jobs, .capture_folder = flags.capture};
  WAVEGATE_ASSIGN_OR_RETURN(settings.options, MakeCheckOptions(flags.check));
  if (!settings.options.arch().empty()) {
    WAVEGATE_ASSIGN_OR_RETURN(const isa::Target target,
                              isa::ParseTarget(TargetMeant(settings.options.arch())));
    if (!target.has().replay || target.processor->name.ends_with("-generic"))
      return absl::InvalidArgumentError("--arch: the emulator has no device " + target.Name());
  }
  if (flags.budget_seconds != 0) settings.budget_seconds = flags.budget_seconds;
  if (IsTerminal(STDERR_FILENO)) settings.on_progress = ProgressLines();
  // Both are tried first, so that a long run is not lost.
  std::error_code error;
  if (!flags.capture.empty()) std::filesystem::create_directories(flags.capture, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot create " + flags.capture);
  if (!flags.output.empty() && !std::ofstream(flags.output, std::ios::app))
    return absl::ErrnoToStatus(errno, "cannot write " + flags.output);
  const std::string temporary = Environment("TMPDIR");
  WAVEGATE_ASSIGN_OR_RETURN(const auto scratch,
                            ScratchFolder::Create(temporary.empty() ? "/tmp" : temporary));
  settings.scratch_folder = std::filesystem::absolute(scratch->path());

  WAVEGATE_ASSIGN_OR_RETURN(runner::ProgramResult result, runner::RunProgram(settings));
  for (const std::string& word : flags.command) result.run.add_command(WithoutInvalidUtf8(word));
  const v1::Report report = report::AssembleRun(std::move(result.files), std::move(result.run),
                                                settings.options, result.engine_version);

  std::ofstream file;
  if (!flags.output.empty()) file.open(flags.output);
  std::ostream& out = flags.output.empty() ? std::cerr : file;
  flags.check.style.color = flags.output.empty() && HasColor(STDERR_FILENO);
  report::Render(report, flags.check.style, out);
  if (!out.flush()) return absl::ErrnoToStatus(errno, "cannot write the report");
  const int status = report::ExitStatus(report);
  return status != report::kExitClean ? status : static_cast<int>(report.run().exit_status());
}

}  // namespace

Command AddRunCommand(CLI::App& app) {
  CLI::App* parser =
      app.add_subcommand("run", "Run a HIP or Triton program with no GPU, and check every launch");
  auto flags = std::make_shared<RunFlags>();
  AddRunFlags(*parser, *flags);
  parser->footer("Exit status: 1 for a hazard, else 3 if inconclusive, else the program's own.");
  return {parser, [flags] { return Run(*flags); }};
}

}  // namespace wavegate::cli
