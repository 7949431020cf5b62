#pragma once

#include <ostream>

#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// One record, in rocjitsu's format, for each race that a replay hit and that is not suppressed.
void WriteRaceLog(const v1::Report& report, std::ostream& out);

}  // namespace wavegate::report
