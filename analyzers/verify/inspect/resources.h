// The registers and memory that a kernel takes, and how many of its waves fit on a SIMD.
#pragma once

#include <optional>

#include "analyzers/verify/inspect/subject.h"
#include "wavegate/v1/code.pb.h"

namespace wavegate::inspect {

// All but `launch_digest`.
v1::Resources MeasureResources(const Subject& subject);

// Empty where the processor's register files are not known.
std::optional<v1::Occupancy> FindOccupancy(const Subject& subject, const v1::Resources& resources);

}  // namespace wavegate::inspect
