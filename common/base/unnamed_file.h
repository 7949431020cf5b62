#pragma once

#include "absl/status/statusor.h"
#include "common/base/descriptor.h"

namespace wavegate {

// An empty file in $TMPDIR that goes with its descriptor, so that a killed process leaves nothing behind.
absl::StatusOr<Descriptor> MakeUnnamedFile();

}  // namespace wavegate
