// The files of assets/, which are built into the program.
#pragma once

#include <string>

namespace wavegate::dashboard {

struct Asset {
  const char* text;
  const char* content_type;
};

// Null if there is none of that name.
const Asset* FindAsset(const std::string& name);

}  // namespace wavegate::dashboard
