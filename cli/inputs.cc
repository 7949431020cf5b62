#include "cli/inputs.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "cli/siblings.h"
#include "cli/text_file.h"
#include "common/base/limits.h"
#include "common/base/utf8.h"
#include "common/formats/references.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::array kMagics = {"\177ELF"sv, "CCOB"sv, "__CLANG_OFFLOAD_BUNDLE__"sv};
constexpr std::string_view kListingBanner = ":\tfile format elf64-amdgpu";

std::string StartOf(const fs::path& path) { return ReadStart(path, 1024).value_or(""); }

bool IsBinary(const std::string& start) {
  return std::ranges::any_of(kMagics, [&](std::string_view magic) { return start.starts_with(magic); });
}

bool IsKernelFile(const fs::path& path) {
  // Such a file is taken whatever it holds, so that a damaged one is refused and not missed.
  if (formats::HasKernelExtension(path.filename())) return true;
  const std::string start = StartOf(path);
  return IsBinary(start) || start.find(kListingBanner) != std::string::npos;
}

// Its methods throw fs::filesystem_error.
class Gatherer {
 public:
  Gatherer(const std::vector<std::string>& include_folders, const v1::CheckOptions& options)
      : include_folders_(include_folders), options_(options) {}

  absl::Status Add(const fs::path& path) {
    const fs::path real = fs::canonical(path);
    if (fs::is_directory(real)) {
      if (seen_.contains(real) || Walk(path)) return absl::OkStatus();
      const char* wanted = options_.solutions().empty()
                               ? " or assembly source; name a file that has another extension by itself"
                               : " with a .dat file, which --solution needs; give the library's folder";
      return absl::InvalidArgumentError(path.string() + ": the directory holds no code object" + wanted);
    }
    if (!fs::is_regular_file(real)) {
      return absl::InvalidArgumentError(path.string() + ": not a regular file; save its contents to one");
    }
    named_.insert(real);
    AddFile(path);
    return absl::OkStatus();
  }

  // Leaves out the sources that a walk found and that are only parts of another, and a .dat that a glob
  // named beside its code object.
  std::vector<runner::Input> Finish() && {
    const auto is_part = [&](const runner::Input& input) {
      const fs::path real = fs::canonical(input.file.path);
      return descriptions_.contains(real) || (included_.contains(real) && !named_.contains(real));
    };
    std::erase_if(inputs_, is_part);
    return std::move(inputs_);
  }

 private:
  bool MayHaveSolutions(const fs::path& path) const {
    return options_.solutions().empty() || !TensileSiblings(path).empty();
  }

  // Whether it met a kernel file.
  bool Walk(const fs::path& directory) {
    if (!seen_.insert(fs::canonical(directory)).second) return false;
    bool found = false;
    for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(directory), {})) {
      if (entry.filename().string().starts_with('.')) continue;
      if (fs::is_directory(entry)) {
        found |= Walk(entry);
      } else if (fs::is_regular_file(entry) && IsKernelFile(entry) && MayHaveSolutions(entry)) {
        AddFile(entry);
        found = true;
      }
    }
    return found;
  }

  void AddFile(const fs::path& path) {
    const fs::path real = fs::canonical(path);
    if (!seen_.insert(real).second) return;
    runner::Input& input = inputs_.emplace_back(runner::File{WithoutInvalidUtf8(path.string()), path});
    if (IsBinary(StartOf(path))) {
      input.siblings = TensileSiblings(path);
      for (const runner::File& sibling : input.siblings) {
        if (!IsBinary(StartOf(sibling.path))) descriptions_.insert(fs::canonical(sibling.path));
      }
      return;
    }
    const uint64_t limit = std::max(options_.limits().source_bytes(), limits::kSourceBytes);
    input.siblings = IncludedSources(path, ReadStart(path, limit).value_or(""), include_folders_, limit);
    // Sources that include each other stay, or neither would be checked.
    if (std::ranges::find(input.siblings, real, &runner::File::path) != input.siblings.end())
      named_.insert(real);
    for (const runner::File& sibling : input.siblings) included_.insert(sibling.path);
  }

  const std::vector<std::string>& include_folders_;
  const v1::CheckOptions& options_;
  std::vector<runner::Input> inputs_;
  // Canonical paths.
  std::set<fs::path> seen_;
  std::set<fs::path> named_;
  std::set<fs::path> included_;
  std::set<fs::path> descriptions_;
};

}  // namespace

absl::StatusOr<std::vector<runner::Input>> GatherInputs(const std::vector<std::string>& paths,
                                                        const std::vector<std::string>& include_folders,
                                                        const v1::CheckOptions& options) {
  try {
    Gatherer gatherer(include_folders, options);
    for (const std::string& path : paths) {
      if (absl::Status status = gatherer.Add(path); !status.ok()) return status;
    }
    return std::move(gatherer).Finish();
  } catch (const fs::filesystem_error& error) {
    return absl::InvalidArgumentError(error.path1().string() + ": " + error.code().message());
  }
}

}  // namespace wavegate::cli
