#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "cli/check_flags.h"
#include "cli/inputs.h"
#include "cli/siblings.h"
#include "cli/text_file.h"
#include "common/base/status_macros.h"
#include "common/base/utf8.h"
#include "common/formats/references.h"
#include "common/formats/shape.h"
#include "common/formats/shape_list.h"
#include "common/formats/suppression_file.h"
#include "common/report/wording.h"

namespace wavegate::cli {
namespace {

// Keeps the first of each: a log of a real workload repeats its shapes many times.
absl::Status ReadShapes(const CheckFlags& flags, v1::CheckOptions& options) {
  std::set<std::string> seen;
  const auto add = [&](const v1::Shape& shape) {
    if (seen.insert(report::ShapeText(shape)).second) *options.add_shapes() = shape;
  };
  for (const std::string& text : flags.shapes) {
    const absl::StatusOr<v1::Shape> shape = formats::ParseShape(text);
    if (!shape.ok()) {
      std::error_code ignored;
      const char* hint = std::filesystem::is_regular_file(text, ignored)
                             ? "; for a file of shapes, use --shapes"
                         : std::ranges::all_of(text, absl::ascii_isdigit) ? "; quote a shape that has spaces"
                                                                          : "";
      return absl::InvalidArgumentError(
          absl::StrFormat("--shape '%s': %s%s", text, shape.status().message(), hint));
    }
    add(*shape);
  }
  for (const std::string& path : flags.shape_files) {
    const absl::StatusOr<std::string> text = ReadTextFile(path);
    if (!text.ok() && formats::ParseShape(path).ok())
      return absl::InvalidArgumentError("--shapes takes a file; for one shape, use --shape " + path);
    if (!text.ok()) return text.status();
    const auto shapes = formats::ParseShapeList(path, *text);
    if (!shapes.ok()) return shapes.status();
    for (const v1::Shape& shape : *shapes) add(shape);
  }
  return absl::OkStatus();
}

absl::Status ReadSuppressions(const std::string& path, v1::CheckOptions& options) {
  if (path.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok()) return text.status();
  const auto entries = formats::ParseSuppressions(path, *text);
  if (!entries.ok()) return entries.status();
  options.mutable_suppressions()->Add(entries->begin(), entries->end());
  return absl::OkStatus();
}

bool IsDirectory(const std::string& path) {
  std::error_code ignored;  // Reading it then fails, with a message.
  return std::filesystem::is_directory(path, ignored);
}

absl::Status ReadLaunchFolder(const std::string& folder, v1::ReplayOptions& replay) {
  std::set<std::filesystem::path> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (formats::IsLaunchFileName(entry.path().filename())) paths.insert(entry.path());
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read " + folder);
  if (paths.empty()) return absl::InvalidArgumentError(folder + ": the folder has no .yaml or .yml file");
  for (const std::filesystem::path& path : paths) {
    absl::StatusOr<std::string> text = ReadTextFile(path);
    if (!text.ok()) return text.status();
    v1::ReplayOptions::LaunchFile& file = *replay.add_launch_folder();
    file.set_name(path.filename());
    file.set_text(*std::move(text));
  }
  replay.set_launch_name(folder.substr(0, std::max<size_t>(folder.find_last_not_of('/') + 1, 1)));
  return absl::OkStatus();
}

absl::Status ReadLaunch(const std::string& path, v1::CheckOptions& options) {
  if (path.empty() || !Captures(path).empty()) return absl::OkStatus();
  if (IsDirectory(path)) return ReadLaunchFolder(path, *options.mutable_replay());
  absl::StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok()) return text.status();
  // The options could not tell it from no launch file at all.
  if (text->empty()) return absl::InvalidArgumentError(path + ": the launch file is empty");
  options.mutable_replay()->set_launch(*std::move(text));
  options.mutable_replay()->set_launch_name(path);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::CheckOptions> MakeCheckOptions(const CheckFlags& flags) {
  v1::CheckOptions options = flags.options;
  absl::Status status = ReadShapes(flags, options);
  status.Update(ReadSuppressions(flags.suppression_file, options));
  status.Update(ReadLaunch(flags.launch_file, options));
  if (!status.ok()) return status;
  DropInvalidUtf8(options);
  return options;
}

absl::StatusOr<CheckRequest> MakeCheckRequest(const CheckFlags& flags) {
  WAVEGATE_ASSIGN_OR_RETURN(v1::CheckOptions options, MakeCheckOptions(flags));
  options.set_skip_other_targets(!options.arch().empty() && std::ranges::all_of(flags.paths, IsDirectory));
  options.set_kernels_must_match(!options.kernels().empty());

  auto inputs = InputsFor(flags.paths, flags, options);
  if (!inputs.ok()) return inputs.status();
  return CheckRequest{*std::move(inputs), std::move(options)};
}

absl::StatusOr<std::vector<runner::Input>> InputsFor(const std::vector<std::string>& paths,
                                                     const CheckFlags& flags,
                                                     const v1::CheckOptions& options) {
  auto inputs = GatherInputs(paths, flags.include_folders, options);
  if (!inputs.ok()) return inputs;
  std::vector<runner::File> arrays = Captures(flags.launch_file);
  if (arrays.empty()) arrays = LaunchArrays(flags.launch_file, options.replay());
  for (runner::Input& input : *inputs)
    input.siblings.insert(input.siblings.end(), arrays.begin(), arrays.end());
  return inputs;
}

}  // namespace wavegate::cli
