// Strings that go into a report.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace wavegate::verify {

// Names this engine and the LLVM that it was built with.
std::string EngineVersion();

// In lower-case hexadecimal.
std::string Sha256(std::string_view bytes);
// Of the parts, one after another.
std::string Sha256(std::span<const std::span<const uint8_t>> parts);

}  // namespace wavegate::verify
