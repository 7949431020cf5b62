#pragma once

#include <string>

namespace wavegate::rest {

// The routes and their messages as an OpenAPI 3.1 document, derived from the protos.
std::string DescribeApi();

}  // namespace wavegate::rest
