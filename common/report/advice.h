// What to do about a result, where it does not name an instruction to insert.
#pragma once

#include <string>
#include <vector>

#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// The finding's own fix, or else the usual one for its kind. Empty if its message names the missing step.
std::string AdviceText(const v1::Finding& finding);
// The same for a race between the waves of a block in C++. Empty for any other finding.
std::string BarrierAdvice(const v1::Finding& finding);

// One for each cause of a wrong output or a gap, unless the gap's reason already says what to do.
std::vector<std::string> NextSteps(const v1::KernelReport& kernel);

}  // namespace wavegate::report
