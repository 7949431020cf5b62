// The .dat file that lies beside a Tensile code object. Newer releases deflate it, as a .dat.zlib.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/launch/tensile/solution.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::verify {

// The solutions that the options select; none if no sibling is such a file. If the options name solutions and
// it has none of them that is NotFound, so that a directory can be searched without opening its code objects.
absl::StatusOr<std::vector<tensile::Solution>> SelectSolutions(std::span<const object::InputFile> siblings,
                                                               const v1::CheckOptions& options);

}  // namespace wavegate::verify
