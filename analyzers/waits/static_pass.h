// The static pass: every path of one kernel, with no knowledge of addresses.
#pragma once

#include "analyzers/finding/finding.h"
#include "analyzers/isa/program.h"
#include "analyzers/waits/options.h"

namespace wavegate::waits {

// Thread-safe.
finding::Findings RunStaticPass(const isa::Program& program, const StaticOptions& options);

}  // namespace wavegate::waits
