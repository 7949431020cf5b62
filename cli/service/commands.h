// The subcommands that run a server or talk to one. Each function appends to `commands`.
#pragma once

#include <vector>

#include "cli/command.h"

namespace wavegate::cli {

// serve and worker.
void AddDaemonCommands(CLI::App& app, std::vector<Command>& commands);
// submit, and those under job that wait for a report.
void AddSubmitCommands(CLI::App& app, CLI::App& job, std::vector<Command>& commands);
// The rest of job, history, dashboard and token.
void AddQueryCommands(CLI::App& app, CLI::App& job, std::vector<Command>& commands);

void AddServiceCommands(CLI::App& app, std::vector<Command>& commands);

}  // namespace wavegate::cli
