// What each kind of finding is called in a list, apart from any instruction.
#pragma once

#include <string>

namespace wavegate::report {

// Such as "Two LDS accesses race". The kind itself if this release does not have it.
std::string KindSummary(const std::string& kind);
// Two or three sentences on how it comes about.
std::string KindDescription(const std::string& kind);
// Whether the outcome depends on which of two operations comes first.
bool IsRace(const std::string& kind);

}  // namespace wavegate::report
