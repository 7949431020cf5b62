// The check run of a commit, at each point in its life.
#pragma once

#include "server/github/wording/outcome.h"

namespace wavegate::github {

gh::CheckRun OpenedCheck(const bot::Run& run);
gh::CheckRun SupersededCheck(const bot::Run& run);
// With all its annotations. It stays in progress if the outcome is waiting.
gh::CheckRun FinalCheck(const Outcome& outcome, const std::string& summary);

// The run's own check, failed because that of `other` has, whose pull request has the same head.
gh::CheckRun FailedAlongWith(gh::CheckRun check, const bot::Run& other);

// What takes a check's place for a bot that has a token, since only apps can make checks.
gh::Status StatusOf(const gh::CheckRun& check);

}  // namespace wavegate::github
