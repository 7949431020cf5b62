#include "cli/text_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <string_view>

#include "common/base/text.h"

namespace wavegate::cli {

absl::StatusOr<std::string> ReadStart(const std::filesystem::path& path, uint64_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 1 << 16> block; file && bytes.size() < max_bytes;) {
    file.read(block.data(), static_cast<std::streamsize>(std::min(block.size(), max_bytes - bytes.size())));
    bytes.append(block.data(), file.gcount());
  }
  if (!file.is_open() || file.bad()) return absl::ErrnoToStatus(errno, "cannot read " + path.string());
  return bytes;
}

bool IsText(const std::filesystem::path& path) {
  return ReadStart(path, 64).value_or("").find('\0') == std::string::npos;
}

absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path) {
  constexpr uint64_t kMaxBytes = 16 << 20;
  absl::StatusOr<std::string> text = ReadStart(path, kMaxBytes + 1);
  if (!text.ok()) return text;
  if (text->size() > kMaxBytes) {
    return absl::ResourceExhaustedError(path.string() + ": a file of settings may hold at most 16 MiB");
  }
  if (text->find('\0') != std::string::npos) {
    return absl::InvalidArgumentError(
        path.string() + ": this is binary or UTF-16; save it as UTF-8 text, or a workbook as CSV");
  }
  if (text->starts_with(kLfsPointerStart))
    return absl::InvalidArgumentError(path.string() + ": " + kLfsPointerRefusal);
  return std::string(WithoutByteOrderMark(*text));
}

absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  std::error_code ignored;  // Opening the file then fails.
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  return file ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot write " + path.string());
}

}  // namespace wavegate::cli
