// The static pass: every path of one kernel, with no knowledge of addresses.
#pragma once

#include "analyzers/finding/finding.h"
#include "analyzers/isa/program.h"
#include "analyzers/paths/wave_number.h"

namespace wavegate::waits {

// A generator that ignores a rule breaks it hundreds of times in each kernel, so a few places stand for all.
inline constexpr size_t kWarningsPerCause = 5;

struct StaticOptions {
  bool rely_on_back_pressure = true;
  bool include_info = false;
  bool all_warnings = false;
  // A snippet may run off its end; a kernel that does is inconclusive.
  bool is_snippet = false;
  paths::WorkItemIds work_item_ids;
};

// Thread-safe.
finding::Findings RunStaticPass(const isa::Program& program, const StaticOptions& options);

}  // namespace wavegate::waits
