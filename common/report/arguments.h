// A kernel's arguments as people see them.
#pragma once

#include <string>
#include <vector>

#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// Those that a launch has to give. It leaves out the hidden ones, which the runtime fills in, and padding,
// which is any number that shares its name with another.
std::vector<v1::Profile::Argument> GivenArguments(const v1::Profile& profile);

// A launch file for the kernel that is valid as it stands, with sizes and values for its user to replace.
std::string LaunchSkeleton(const v1::KernelReport& kernel);

}  // namespace wavegate::report
