// Applies what people have decided about findings to a new job's report.
#pragma once

#include <cstdint>

#include "common/report/assemble.h"
#include "server/store/database.h"

namespace wavegate::store {

// Starts the suppression_reason of a finding that was triaged as accepted or false.
inline constexpr char kTriagedAs[] = "triaged as ";

// Excuses the findings that are accepted or false in the job's repository. A decision on a fingerprint
// follows its finding by the rule of common/diff/matching.h.
report::Excuse LoadExcuses(Session& sql, int64_t job);

}  // namespace wavegate::store
