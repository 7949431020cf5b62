// The file that `wavegate run --capture` writes: a line with its version, a code object, and a launch.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "analyzers/input/object/options.h"

namespace wavegate::object {

bool IsCapture(std::string_view bytes);

// One part as the file holds it.
std::string PackCapturePart(std::string_view bytes);
std::string CaptureFile(std::string_view packed_code, std::string_view packed_launch);

absl::StatusOr<std::string> CapturedCode(std::string_view file, const Limit& unpacked_bytes);
absl::StatusOr<std::string> CapturedLaunch(std::string_view file, const Limit& unpacked_bytes);

}  // namespace wavegate::object
