#pragma once

#include <cstddef>

#include "analyzers/static/paths/argument_registers.h"
#include "analyzers/static/paths/wave_number.h"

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
  paths::KernelArguments arguments;
};

}  // namespace wavegate::waits
