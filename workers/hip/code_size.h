#pragma once

#include <string_view>

namespace wavegate::hip {

// HIP passes a code object or a bundle without its length, so this reads as much of the header as gives it.
std::string_view CodeAt(const void* start);

}  // namespace wavegate::hip
