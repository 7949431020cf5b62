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

// InvalidArgument if `solutions`, which are all that the siblings list, belong to some other file.
absl::Status CheckDescribes(std::span<const object::InputFile> siblings,
                            std::span<const tensile::Solution> solutions,
                            std::span<const object::CodeObject> code_objects);

}  // namespace wavegate::verify
