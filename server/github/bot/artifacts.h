// A workflow hands over a commit's code objects in artifacts named wavegate-COMMIT or
// wavegate-COMMIT-ANYTHING. The name says what was built, so one run can hand over a pull request's head and
// its merge base.
#pragma once

#include <optional>
#include <string>

#include "server/github/bot/context.h"
#include "server/github/bot/snapshot.h"

namespace wavegate::github {

// The newest of the workflow's runs for a commit, and one that `event` started if there is one.
absl::StatusOr<std::optional<gh::WorkflowRun>> FindWorkflowRun(const Api& api, const std::string& workflow,
                                                               const std::string& commit,
                                                               const std::string& event);

// The files of wavegate-COMMIT-ANYTHING go into the folder ANYTHING. An artifact that was uploaded without
// zipping has its file's name, and is the file ANYTHING. NotFound if the run has no artifact for the commit.
absl::StatusOr<Snapshot> ReadArtifacts(const Context& context, const Api& api, const gh::WorkflowRun& run,
                                       const std::string& commit);

}  // namespace wavegate::github
