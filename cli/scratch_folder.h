#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace wavegate::cli {

// A new private folder that goes, with all that is still in it, when this does.
class ScratchFolder {
 public:
  static absl::StatusOr<std::unique_ptr<ScratchFolder>> Create(const std::filesystem::path& parent) {
    std::string name = parent / ".wavegate-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      return absl::ErrnoToStatus(errno, "cannot write in " + parent.string());
    return std::make_unique<ScratchFolder>(name);
  }

  explicit ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace wavegate::cli
