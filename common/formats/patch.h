// Replaces whole lines of a file, and says so as a unified diff.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace wavegate::formats {

// By line, from 1: what takes the place of the line and its ending. Lines that do not exist are ignored.
using LineEdits = std::map<uint32_t, std::string>;

std::string ApplyEdits(std::string_view text, const LineEdits& edits);

// For `git apply` and `patch -p1`.
std::string UnifiedDiff(const std::string& path, std::string_view text, const LineEdits& edits);

}  // namespace wavegate::formats
