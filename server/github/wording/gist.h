// The files of a gist. The same findings give the same files, whichever jobs they came from.
#pragma once

#include "server/github/wording/outcome.h"

namespace wavegate::github {

// For each part: its report, the races before and after, and for its most urgent kernels the instructions
// before and after with their diff.
gh::Gist EvidenceOf(const std::vector<PartResult>& parts);

// For a job on its own. `part` compares it with nothing, and has its listings.
gh::Gist EvidenceOf(const v1::Report& report, const PartResult& part);

std::string DigestOf(const gh::Gist& gist);

}  // namespace wavegate::github
