#pragma once

#include <cstdlib>
#include <string>

namespace wavegate {

// Empty if the variable is not set.
inline std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace wavegate
