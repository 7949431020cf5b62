#include "cli/inputs.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "cli/mapped_file.h"
#include "cli/pipes.h"
#include "cli/siblings.h"
#include "cli/text_file.h"
#include "common/base/capture_format.h"
#include "common/base/limits.h"
#include "common/base/status_macros.h"
#include "common/base/utf8.h"
#include "common/formats/references.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::array kMagics = {"\177ELF"sv, "CCOB"sv, "__CLANG_OFFLOAD_BUNDLE__"sv, "KPAK"sv, kCaptureMagic};
// Static libraries and Windows programs, whose GPU code the engine cannot take out.
constexpr std::array kClosedMagics = {"!<arch>\n"sv, "MZ"sv};
constexpr std::array kCompressedExtensions = {".gz"sv, ".xz"sv, ".zst"sv, ".bz2"sv, ".zlib"sv};
constexpr std::string_view kListingBanner = ":\tfile format elf64-amdgpu";

std::string StartOf(const fs::path& path) { return ReadStart(path, 1024).value_or(""); }

bool IsBinary(const std::string& start) {
  return std::ranges::any_of(kMagics, [&](std::string_view magic) { return start.starts_with(magic); });
}

// Such a file is taken whatever it holds, so that a damaged one is refused and not missed.
bool HasKernelName(const fs::path& path) {
  const bool is_compressed = std::ranges::count(kCompressedExtensions, path.extension().string()) != 0;
  return formats::HasKernelExtension(is_compressed ? path.stem() : path.filename());
}

bool IsKernelFile(const fs::path& path) {
  if (HasKernelName(path)) return true;
  const absl::StatusOr<std::string> start = ReadStart(path, 1024);
  if (!start.ok() || IsBinary(*start) || start->find(kListingBanner) != std::string::npos) return true;
  if (std::ranges::none_of(kClosedMagics, [&](std::string_view magic) { return start->starts_with(magic); }))
    return false;
  const MappedFile file(path);
  return file.Mentions(".hip_fat") || file.Mentions("amdgcn-amd-amdhsa--gfx");
}

// Its methods throw fs::filesystem_error.
class Gatherer {
 public:
  Gatherer(const std::vector<std::string>& include_folders, const v1::CheckOptions& options)
      : include_folders_(include_folders), options_(options) {}

  absl::Status Add(const fs::path& path) {
    if (IsPipe(path)) return AddPipe(path);
    const fs::path real = fs::canonical(path);
    if (fs::is_directory(real)) {
      const bool found = seen_.contains(real) || Walk(path);
      if (!dangling_.empty()) {
        return absl::InvalidArgumentError(
            dangling_.front().string() +
            ": this link leads to no file; restore the file, or remove the link");
      }
      if (found) return absl::OkStatus();
      const char* wanted = options_.solutions().empty()
                               ? " or assembly source; name a file that has another extension by itself"
                               : " with a .dat file, which --solution needs; give the library's folder";
      return absl::InvalidArgumentError(path.string() + ": the directory holds no code object" + wanted);
    }
    if (!fs::is_regular_file(real)) {
      return absl::InvalidArgumentError(path.string() +
                                        ": neither a file nor a pipe; save its contents to one");
    }
    named_.insert(real);
    AddFile(path);
    return absl::OkStatus();
  }

  // Leaves out the sources that a walk found and that are only parts of another, a .dat that a glob named
  // beside its code object, and a split library whose code is checked in its archives.
  std::vector<runner::Input> Finish() && {
    const auto is_part = [&](const runner::Input& input) {
      const fs::path real = fs::canonical(input.file.path);
      return descriptions_.contains(real) || IsInListedArchives(input) ||
             (included_.contains(real) && !named_.contains(real));
    };
    std::erase_if(inputs_, is_part);
    return std::move(inputs_);
  }

 private:
  absl::Status AddPipe(const fs::path& path) {
    const uint64_t limit =
        options_.limits().file_bytes() == 0 ? limits::kFileBytes : options_.limits().file_bytes();
    WAVEGATE_ASSIGN_OR_RETURN(const fs::path copy, SavePipe(path, limit));
    if (!named_.insert(fs::canonical(copy)).second) return absl::OkStatus();
    AddFile(copy);
    inputs_.back().file.name = WithoutInvalidUtf8(path.string());
    return absl::OkStatus();
  }

  bool MayHaveSolutions(const fs::path& path) const {
    return options_.solutions().empty() || !TensileSiblings(path).empty();
  }

  bool IsInListedArchives(const runner::Input& library) const {
    const auto is_listed = [&](const runner::File& file) {
      return file.path.extension() == ".kpack" && seen_.contains(fs::canonical(file.path));
    };
    const auto holds_its_code = [&](const runner::File& archive) {
      return MappedFile(archive.path).Mentions(fs::canonical(library.file.path).filename().string());
    };
    return std::ranges::all_of(library.siblings, is_listed) &&
           std::ranges::any_of(library.siblings, holds_its_code);
  }

  // Whether it met a kernel file.
  bool Walk(const fs::path& directory) {
    if (!seen_.insert(fs::canonical(directory)).second) return false;
    bool found = false;
    for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(directory), {})) {
      if (entry.filename().string().starts_with('.') && entry.filename() != ".kpack") continue;
      if (std::error_code cause; !fs::exists(entry, cause)) {
        if (HasKernelName(entry)) dangling_.push_back(entry);
      } else if (fs::is_directory(entry)) {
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
      if (input.siblings.empty() && !HasKernelName(path)) input.siblings = KpackArchives(path);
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
  std::vector<fs::path> dangling_;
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
