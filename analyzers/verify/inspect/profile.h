#pragma once

#include "analyzers/verify/inspect/subject.h"
#include "wavegate/v1/code.pb.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::inspect {

// All of a profile that the code alone tells, which leaves out solutions and traffic.
v1::Profile MakeProfile(const Subject& subject, const v1::Resources& resources,
                        const v1::InspectOptions& options);

}  // namespace wavegate::inspect
