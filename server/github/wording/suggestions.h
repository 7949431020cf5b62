#pragma once

#include <optional>

#include "server/github/wording/outcome.h"

namespace wavegate::github {

// The verified fix as suggested changes, one for each hunk that it touches. GitHub allows them only on lines
// of the pull request's diff, and part of a fix has passed no check, so there are all of them or none.
std::optional<gh::Review> SuggestFixes(const std::vector<FileFix>& fixes, const gh::PullFiles& files,
                                       const std::string& commit);

}  // namespace wavegate::github
