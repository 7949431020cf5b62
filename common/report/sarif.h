#pragma once

#include <ostream>

#include "wavegate/v1/comparison.pb.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// SARIF 2.1.0, as GitHub's code scanning reads it. That opens an alert for every result, whatever its
// suppressions or baselineState, so only open findings, wrong outputs and gaps are results. Refused files and
// stale suppressions are notifications.
void WriteSarif(const v1::Report& report, std::ostream& out);

// The later check's results and the findings that it did not check again, each with its baselineState.
void WriteSarif(const v1::Comparison& comparison, std::ostream& out);

}  // namespace wavegate::report
