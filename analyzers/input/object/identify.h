// Says what a file is, from its contents alone. Internal to object/.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace wavegate::object {

enum class Format : uint8_t { kCodeObject, kBundle, kKpack, kCapture, kHostElf, kAssembly, kListing };

// Any other kind of file is InvalidArgument, with a message that says what it is and what to pass instead.
absl::StatusOr<Format> Identify(std::string_view bytes);

}  // namespace wavegate::object
