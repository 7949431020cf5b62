#include "cli/saved_outputs.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/not_empty.h"
#include "cli/text_file.h"
#include "common/report/wording.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;

// Tensile's kernels have names that no file system takes.
constexpr size_t kLongestName = 120;

// Names come from the checked files, so they must neither leave the folder nor meet each other.
class Namer {
 public:
  fs::path Within(const fs::path& folder, std::string name, const std::string& extension = "") {
    name.resize(std::clamp<size_t>(name.size(), 1, kLongestName));
    for (char& c : name) {
      if (!absl::ascii_isalnum(c) && !absl::StrContains("=,.-", c)) c = '_';
    }
    if (name.front() == '.') name.front() = '_';
    fs::path path = folder / (name + extension);
    for (int copy = 2; !taken_.insert(path).second; ++copy)
      path = folder / absl::StrCat(name, "-", copy, extension);
    return path;
  }

 private:
  std::set<fs::path> taken_;
};

// Returns how many there were.
absl::StatusOr<size_t> SaveKernel(const fs::path& top, v1::KernelReport& kernel, Namer& namer) {
  size_t saved = 0;
  fs::path folder;
  for (v1::Replay& replay : *kernel.mutable_replays()) {
    if (replay.outputs().empty()) continue;
    if (folder.empty()) folder = namer.Within(top, kernel.name());
    const fs::path own = namer.Within(folder, absl::StrReplaceAll(report::ReplayName(replay), {{", ", ","}}));
    for (const v1::Replay::Output& output : replay.outputs()) {
      if (absl::Status status = WriteFile(namer.Within(own, output.name(), ".npy"), output.npy());
          !status.ok())
        return status;
      ++saved;
    }
    replay.clear_outputs();
  }
  return saved;
}

}  // namespace

CLI::Option* AddSaveOutputsFlag(CLI::App& parser, CheckFlags& flags) {
  const auto take = [&flags](const std::string& folder) {
    flags.output_folder = folder;
    flags.options.mutable_replay()->set_include_outputs(true);
  };
  return parser
      .add_option_function<std::string>("--save-outputs", take, "Save each replay's outputs as .npy files")
      ->type_name("FOLDER")
      ->group("Replay")
      ->check(NotEmpty);
}

absl::Status SaveOutputs(const CheckFlags& flags, v1::Report& report) {
  if (flags.output_folder.empty()) return absl::OkStatus();
  Namer namer;
  size_t total = 0;
  for (v1::FileReport& file : *report.mutable_files()) {
    for (v1::KernelReport& kernel : *file.mutable_kernels()) {
      const absl::StatusOr<size_t> saved = SaveKernel(flags.output_folder, kernel, namer);
      if (!saved.ok()) return saved.status();
      total += *saved;
    }
  }
  std::cerr << "saved " << report::Counted(total, "output") << " in " << flags.output_folder << '\n';
  return absl::OkStatus();
}

}  // namespace wavegate::cli
