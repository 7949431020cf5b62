#include "common/base/unnamed_file.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

namespace wavegate {

absl::StatusOr<Descriptor> MakeUnnamedFile() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "wavegate-XXXXXX";
  Descriptor file(error ? -1 : mkostemp(path.data(), O_CLOEXEC));
  if (!file.valid())
    return absl::ErrnoToStatus(error ? error.value() : errno, "cannot make a file in $TMPDIR");
  unlink(path.c_str());
  return file;
}

}  // namespace wavegate
