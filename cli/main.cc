#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/suggestion.h"
#include "common/report/assemble.h"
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
      cli::AddCheckCommand(app),    cli::AddRunCommand(app),     cli::AddDiffCommand(app),
      cli::AddFixCommand(app),      cli::AddInspectCommand(app), cli::AddSkeletonCommand(app),
      cli::AddCompleteCommand(app),
  };
#ifdef WAVEGATE_SERVICE
  cli::AddServiceCommands(app, commands);
#endif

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
