// The copies keep their places relative to each other, so that includes, .dat files and arrays are found.
#include "cli/reproduction.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/text_file.h"
#include "common/base/text.h"
#include "common/formats/suppression_file.h"
#include "common/report/wording.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;

std::string Quoted(const std::string& word) {
  return IsPlain(word, "-_./=:+,") ? word : "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

// Its methods throw fs::filesystem_error.
class Mirror {
 public:
  // Each returns the absolute path that Name takes.
  fs::path AddFolder(const fs::path& folder) {
    return folders_.emplace_back(fs::canonical(folder.empty() ? "." : folder));
  }
  // A link becomes a file under the link's name.
  fs::path AddFile(const fs::path& file) {
    return *files_.insert(AddFolder(file.parent_path()) / file.filename()).first;
  }
  fs::path Add(const fs::path& path) { return fs::is_directory(path) ? AddFolder(path) : AddFile(path); }

  // From the top of the bundle. Valid once everything is added.
  std::string Name(const fs::path& path) const {
    return ("inputs" / path.lexically_relative(CommonFolder())).lexically_normal();
  }

  void CopyTo(const fs::path& bundle) const {
    const fs::path common = CommonFolder();
    for (const fs::path& folder : folders_)
      fs::create_directories(bundle / "inputs" / folder.lexically_relative(common));
    for (const fs::path& file : files_)
      fs::copy_file(file, bundle / "inputs" / file.lexically_relative(common));
  }

 private:
  fs::path CommonFolder() const {
    fs::path common = folders_.front();
    for (const fs::path& folder : folders_) {
      while (std::ranges::mismatch(common, folder).in1 != common.end()) common = common.parent_path();
    }
    return common;
  }

  std::vector<fs::path> folders_;
  std::set<fs::path> files_;
};

// The settings, which may have come from a pipe, are written out again. Returns the arguments.
std::vector<std::string> CopyInputs(const DiffRun& run, const fs::path& bundle,
                                    std::map<std::string, std::string>& texts) {
  const CheckFlags& flags = run.flags.check;
  Mirror mirror;
  for (const runner::Input& input : run.inputs) {
    mirror.AddFile(input.file.path);
    for (const runner::File& sibling : input.siblings) mirror.AddFile(sibling.path);
  }
  std::vector<std::pair<std::string, fs::path>> named = {{"", mirror.Add(run.flags.before)},
                                                         {"", mirror.Add(flags.paths.front())}};
  for (const std::string& folder : flags.include_folders) named.emplace_back("-I", mirror.AddFolder(folder));
  if (const auto& files = run.options.replay().launch_folder(); !files.empty()) {
    const fs::path folder = named.emplace_back("--launch=", mirror.AddFolder(flags.launch_file)).second;
    for (const v1::ReplayOptions::LaunchFile& file : files)
      texts[mirror.Name(folder / file.name())] = file.text();
  } else if (const fs::path launch = flags.launch_file; !launch.empty()) {
    named.emplace_back("--launch=", mirror.AddFolder(launch.parent_path()) / launch.filename());
    texts[mirror.Name(named.back().second)] = run.options.replay().launch();
  }
  mirror.CopyTo(bundle);

  std::vector<std::string> arguments;
  arguments.reserve(named.size());
  for (const auto& [flag, path] : named) arguments.push_back(flag + mirror.Name(path));
  for (const v1::Shape& shape : run.options.shapes()) texts["shapes.txt"] += report::ShapeText(shape) + "\n";
  if (!run.options.shapes().empty()) arguments.emplace_back("--shapes=shapes.txt");
  if (!run.options.suppressions().empty()) {
    texts["suppressions.yaml"] = formats::FormatSuppressions(run.options);
    arguments.emplace_back("--suppressions=suppressions.yaml");
  }
  return arguments;
}

}  // namespace

absl::StatusOr<std::string> SaveReproduction(const DiffRun& run, const fs::path& folder) {
  try {
    std::map<std::string, std::string> texts;
    std::vector<std::string> arguments = CopyInputs(run, folder, texts);
    arguments.insert(arguments.end(), {"--label=" + run.names.before, "--label=" + run.names.after});
    arguments.insert(arguments.end(), run.flags.plain_arguments.begin(), run.flags.plain_arguments.end());
    std::ranges::transform(arguments, arguments.begin(), Quoted);
    const std::string command = "diff " + absl::StrJoin(arguments, " ");
    texts["reproduce"] = absl::StrCat(
        "#!/bin/sh\n# Runs the comparison again. Arguments are added to it, and WAVEGATE may name the "
        "program.\n"
        "cd \"$(dirname \"$0\")\" || exit 2\nexec \"${WAVEGATE:-wavegate}\" ",
        command, " \"$@\"\n");
    for (const auto& [name, text] : texts) {
      if (absl::Status status = WriteFile(folder / name, text); !status.ok()) return status;
    }
    fs::permissions(folder / "reproduce",
                    fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    return "wavegate " + command;
  } catch (const fs::filesystem_error& error) {
    return absl::InvalidArgumentError("cannot copy " + error.path1().string() + ": " +
                                      error.code().message());
  }
}

}  // namespace wavegate::cli
