#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "cli/check_flags.h"
#include "cli/inputs.h"
#include "cli/shape.h"
#include "cli/shape_list.h"
#include "cli/siblings.h"
#include "cli/suppression_file.h"
#include "cli/text_file.h"
#include "report/wording.h"
#include "workers/protocol/utf8.h"

namespace wavegate::cli {
namespace {

// Keeps the first of each: a log of a real workload repeats its shapes many times.
absl::Status ReadShapes(const CheckFlags& flags, v1::CheckOptions& options) {
  std::set<std::string> seen;
  const auto add = [&](const v1::Shape& shape) {
    if (seen.insert(report::ShapeText(shape)).second) *options.add_shapes() = shape;
  };
  for (const std::string& text : flags.shapes) {
    const absl::StatusOr<v1::Shape> shape = ParseShape(text);
    if (!shape.ok())
      return absl::InvalidArgumentError(absl::StrFormat("--shape '%s': %s", text, shape.status().message()));
    add(*shape);
  }
  for (const std::string& path : flags.shape_files) {
    const absl::StatusOr<std::string> text = ReadTextFile(path);
    if (!text.ok()) return text.status();
    const auto shapes = ParseShapeList(path, *text);
    if (!shapes.ok()) return shapes.status();
    for (const v1::Shape& shape : *shapes) add(shape);
  }
  return absl::OkStatus();
}

absl::Status ReadSuppressions(const std::string& path, v1::CheckOptions& options) {
  if (path.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok()) return text.status();
  const auto entries = ParseSuppressions(path, *text);
  if (!entries.ok()) return entries.status();
  options.mutable_suppressions()->Add(entries->begin(), entries->end());
  return absl::OkStatus();
}

absl::Status ReadLaunch(const std::string& path, v1::CheckOptions& options) {
  if (path.empty()) return absl::OkStatus();
  absl::StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok()) return text.status();
  // The options could not tell it from no launch file at all.
  if (text->empty()) return absl::InvalidArgumentError(path + ": the launch file is empty");
  options.mutable_replay()->set_launch(*std::move(text));
  options.mutable_replay()->set_launch_name(path);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CheckRequest> MakeCheckRequest(const CheckFlags& flags) {
  v1::CheckOptions options = flags.options;
  absl::Status status = ReadShapes(flags, options);
  status.Update(ReadSuppressions(flags.suppression_file, options));
  status.Update(ReadLaunch(flags.launch_file, options));
  if (!status.ok()) return status;
  protocol::DropInvalidUtf8(options);

  auto inputs = InputsFor(flags.paths, flags, options);
  if (!inputs.ok()) return inputs.status();
  return CheckRequest{*std::move(inputs), std::move(options)};
}

absl::StatusOr<std::vector<runner::Input>> InputsFor(const std::vector<std::string>& paths,
                                                     const CheckFlags& flags,
                                                     const v1::CheckOptions& options) {
  auto inputs = GatherInputs(paths, flags.include_folders, options);
  if (!inputs.ok()) return inputs;
  const std::vector<runner::File> arrays = LaunchArrays(flags.launch_file, options.replay().launch());
  for (runner::Input& input : *inputs)
    input.siblings.insert(input.siblings.end(), arrays.begin(), arrays.end());
  return inputs;
}

}  // namespace wavegate::cli
