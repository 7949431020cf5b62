// Reads a workflow's artifact, which is a zip file that a stranger may have made. Nothing is written to disk.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace wavegate::github {

struct ArchiveLimits {
  uint64_t entries = 100'000;
  uint64_t file_bytes;
  uint64_t unpacked_bytes;
};

// Takes an archive's regular files, one after the other.
class ArchiveSink {
 public:
  virtual ~ArchiveSink() = default;

  // `path` is in UTF-8, within the archive's root, and not that of an earlier file.
  virtual absl::Status Open(const std::string& path) = 0;
  virtual absl::Status Append(std::string_view bytes) = 0;
  virtual absl::Status Close() = 0;
};

// InvalidArgument if the archive is damaged, holds a link or is past a limit. The limits count the bytes that
// come out, whatever the archive declares.
absl::Status ReadZip(std::string_view bytes, const ArchiveLimits& limits, ArchiveSink& sink);

}  // namespace wavegate::github
