#pragma once

#include <ostream>

#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// SARIF 2.1.0. Findings, wrong outputs and gaps are results. Refused files and stale suppressions are
// notifications.
void WriteSarif(const v1::Report& report, std::ostream& out);

}  // namespace wavegate::report
