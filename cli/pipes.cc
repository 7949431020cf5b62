#include "cli/pipes.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <map>
#include <memory>

#include "cli/scratch_folder.h"
#include "common/base/descriptor.h"
#include "common/base/status_macros.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;

bool IsStandardInput(const fs::path& path) { return path == "-" || path == "/dev/stdin"; }

absl::Status Copy(const fs::path& path, const fs::path& copy, uint64_t most_bytes) {
  // Standard input may be a socket, which cannot be opened by name.
  const Descriptor source(IsStandardInput(path) ? dup(STDIN_FILENO)
                                                : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!source.valid()) return absl::ErrnoToStatus(errno, "cannot read " + path.string());
  std::ofstream out(copy, std::ios::binary);
  std::array<char, 1 << 16> block;
  for (uint64_t bytes = 0; out && bytes <= most_bytes;) {
    const ssize_t count = read(source.number(), block.data(), block.size());
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot read " + path.string());
    if (count == 0) break;
    out.write(block.data(), count);
    bytes += count;
  }
  return out.flush() ? absl::OkStatus()
                     : absl::ErrnoToStatus(errno, "cannot save " + path.string() + " in $TMPDIR");
}

}  // namespace

bool IsPipe(const fs::path& path) {
  std::error_code ignored;
  return IsStandardInput(path) || fs::is_fifo(path, ignored);
}

absl::StatusOr<fs::path> SavePipe(const fs::path& path, uint64_t most_bytes) {
  // A pipe that is named twice has its bytes only once.
  static std::map<fs::path, std::unique_ptr<ScratchFolder>> saved;
  if (!saved.contains(path)) {
    WAVEGATE_ASSIGN_OR_RETURN(auto folder, ScratchFolder::Create(fs::temp_directory_path()));
    WAVEGATE_RETURN_IF_ERROR(Copy(path, folder->path() / path.filename(), most_bytes));
    saved.emplace(path, std::move(folder));
  }
  return saved.at(path)->path() / path.filename();
}

}  // namespace wavegate::cli
