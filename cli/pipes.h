// An input is read more than once and mapped into memory, so what comes through a pipe is saved first.
#pragma once

#include <cstdint>
#include <filesystem>

#include "absl/status/statusor.h"

namespace wavegate::cli {

// Whether the path is a pipe, or standard input of any sort.
bool IsPipe(const std::filesystem::path& path);

// A private copy, which lasts until the program ends. One that is past `most_bytes` is cut a little after
// that, and its check then refuses it.
absl::StatusOr<std::filesystem::path> SavePipe(const std::filesystem::path& path, uint64_t most_bytes);

}  // namespace wavegate::cli
