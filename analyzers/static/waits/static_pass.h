// The static pass: every path of one kernel, with no knowledge of addresses.
#pragma once

#include "analyzers/isa/program.h"
#include "analyzers/static/waits/options.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::waits {

// Thread-safe.
finding::Findings RunStaticPass(const isa::Program& program, const StaticOptions& options);

}  // namespace wavegate::waits
