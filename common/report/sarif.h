#pragma once

#include <ostream>

#include "wavegate/v1/comparison.pb.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// SARIF 2.1.0. Findings, wrong outputs and gaps are results. Refused files and stale suppressions are
// notifications.
void WriteSarif(const v1::Report& report, std::ostream& out);

// The later check's results, and the findings that it no longer has, each with its baselineState.
void WriteSarif(const v1::Comparison& comparison, std::ostream& out);

}  // namespace wavegate::report
