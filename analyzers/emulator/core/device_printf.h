#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace wavegate::emulator {

// The text of a kernel's printf. `words` hold the format and then each argument; a string is there in full,
// padded to whole words.
std::string DevicePrintf(std::span<const uint64_t> words);

}  // namespace wavegate::emulator
