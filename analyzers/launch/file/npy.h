// NumPy's .npy format.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/launch/plan/plan.h"

namespace wavegate::launch {

struct NpyFile {
  Array array;  // Points into the file's bytes.
  std::vector<uint64_t> extents;
  // Whether NumPy did not know the type, as with bfloat16. `array.type` then gives only its size.
  bool opaque = false;
};

// Reads little-endian numbers in C order. Anything else is InvalidArgument, with the way to convert it.
absl::StatusOr<NpyFile> ReadNpy(std::string_view bytes);

// `elements` are in the order of the buffer's extents. A type that NumPy lacks becomes f32, which holds each
// of its values.
std::string WriteNpy(const Buffer& buffer, std::span<const uint8_t> elements);

}  // namespace wavegate::launch
