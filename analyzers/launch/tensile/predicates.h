// The predicates of a .dat file, which say what launches a solution applies to.
#pragma once

#include <span>
#include <string>

#include "analyzers/input/object/msgpack.h"
#include "analyzers/launch/tensile/solution.h"

namespace wavegate::tensile {

// Narrows a solution whose problem type has been read from `entry`. A predicate that is not known makes it
// unsupported, unless it is among the `assumed`. Throws as msgpack::Value does.
void ReadPredicates(object::msgpack::Value entry, std::span<const std::string> assumed, Solution& solution);

}  // namespace wavegate::tensile
