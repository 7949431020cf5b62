#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <string_view>

namespace wavegate::cli {

// For searching a large file. One that cannot be mapped looks empty; the engine reports that.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path) {
    const size_t size = std::filesystem::file_size(path);
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (start != MAP_FAILED) bytes_ = {static_cast<const char*>(start), size};
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  }

  std::string_view bytes() const { return bytes_; }
  bool Mentions(std::string_view text) const {
    return !bytes_.empty() && memmem(bytes_.data(), bytes_.size(), text.data(), text.size()) != nullptr;
  }

 private:
  std::string_view bytes_;
};

}  // namespace wavegate::cli
