// How to know a file that `wavegate run --capture` wrote.
#pragma once

#include <string_view>

namespace wavegate {

inline constexpr std::string_view kCaptureMagic = "wavegate capture ";
inline constexpr std::string_view kCaptureExtension = ".wgcap";

}  // namespace wavegate
