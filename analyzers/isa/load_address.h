#pragma once

#include <cstdint>

namespace wavegate::isa {

// Where a code object is taken to be loaded. Relocations add it to the addresses that they store, and the
// emulator maps the image there. Its low half is zero, so an address's low half is its place in the image.
inline constexpr uint64_t kLoadAddress = uint64_t{0xf8} << 32;

}  // namespace wavegate::isa
