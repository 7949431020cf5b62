#pragma once

#include <ostream>

#include "wavegate/v1/comparison.pb.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// One record, in rocjitsu's format, for each race that a replay hit and that is not suppressed. If there
// is none although there are errors, a line that starts with # says so.
void WriteRaceLog(const v1::Report& report, std::ostream& out);
void WriteRaceLog(const v1::Comparison& comparison, std::ostream& out);

// The races that one replay hit. A record's wave and lane are those of the first replay that hit it.
void WriteRaceLog(const v1::KernelReport& kernel, const v1::Replay& replay, std::ostream& out);

}  // namespace wavegate::report
