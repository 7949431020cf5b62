// Built twice. `wavegate` has the commands that need no server, and hands any other to `wavegate-service`,
// which has them all. Loading the service's libraries would take longer than checking a small kernel.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/suggestion.h"
#include "common/report/assemble.h"
#include "workers/runner/runner.h"
#ifdef WAVEGATE_SERVICE
#include "cli/service/commands.h"
#endif

int main(int argc, char** argv) {
  namespace cli = wavegate::cli;
  using wavegate::report::kExitBadInput;

  CLI::App app("Finds AMD GPU kernels that use data before it has arrived. Needs no GPU.", "wavegate");
  app.set_version_flag("--version", "wavegate " WAVEGATE_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 clean, 1 hazard or wrong output, 2 bad input or usage, 3 inconclusive.");
  std::vector<cli::Command> commands = {
      cli::AddCheckCommand(app), cli::AddRunCommand(app),     cli::AddDiffCommand(app),
      cli::AddFixCommand(app),   cli::AddInspectCommand(app), cli::AddSkeletonCommand(app),
  };
#ifdef WAVEGATE_SERVICE
  cli::AddServiceCommands(app, commands);
#elif defined(WAVEGATE_HANDS_OVER)
  const auto is_asked_for = [&](const cli::Command& command) {
    return command.parser->get_name() == argv[1];
  };
  if (argc < 2 || std::ranges::none_of(commands, is_asked_for)) {
    const std::filesystem::path service =
        wavegate::runner::DefaultEngine().replace_filename("wavegate-service");
    execv(service.c_str(), argv);
    cli::PrintError(std::string(absl::ErrnoToStatus(errno, "cannot start " + service.string()).message()));
    return kExitBadInput;
  }
#endif
  commands.push_back(cli::AddCompleteCommand(app));

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    const std::string hint = cli::SuggestSpelling(app, {argv + 1, argv + argc});
    cli::PrintError((hint.empty() ? error.what() : hint) + " (see --help)");
    return kExitBadInput;
  }
  for (const cli::Command& command : commands) {
    if (!command.parser->parsed()) continue;
    const absl::StatusOr<int> status = command.run();
    if (!status.ok()) cli::PrintError(std::string(status.status().message()));
    return status.value_or(kExitBadInput);
  }
  std::cerr << app.help();
  return kExitBadInput;
}
