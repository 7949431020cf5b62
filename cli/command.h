// The subcommands of `wavegate`. Each has a file of its own, a declaration here and a line in main.cc.
//
//   Command AddHelloCommand(CLI::App& app) {
//     CLI::App* parser = app.add_subcommand("hello", "Greet");
//     auto name = std::make_shared<std::string>();
//     parser->add_option("--name", *name);
//     return {parser, [name]() -> absl::StatusOr<int> { return Greet(*name); }};
//   }
#pragma once

#include <functional>

#include "absl/status/statusor.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own name.
class App;
}

namespace wavegate::cli {

struct Command {
  CLI::App* parser;
  // Runs after parsing and gives the exit status. main prints a failure's message and exits with 2.
  std::function<absl::StatusOr<int>()> run;
};

Command AddCheckCommand(CLI::App& app);
Command AddCompleteCommand(CLI::App& app);
Command AddDiffCommand(CLI::App& app);
Command AddFixCommand(CLI::App& app);
Command AddInspectCommand(CLI::App& app);
Command AddRunCommand(CLI::App& app);
Command AddSkeletonCommand(CLI::App& app);

}  // namespace wavegate::cli
