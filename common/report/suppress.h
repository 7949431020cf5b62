// Applies suppressions to a report.
#pragma once

#include "common/report/assemble.h"

namespace wavegate::report {

// Marks the findings that are accepted, moves accepted gaps to `accepted_gaps`, and lists the suppressions
// that matched nothing. Whatever was accepted before is judged anew.
void Suppress(const v1::CheckOptions& options, const Excuse& excuse, v1::Report& report);

}  // namespace wavegate::report
