#include "analyzers/launch/file/launch_set.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace wavegate::launch {

absl::StatusOr<LaunchSet> LaunchSet::Parse(const v1::CheckOptions& options,
                                           std::span<const object::InputFile> files,
                                           const Settings& settings) {
  const v1::ReplayOptions& replay = options.replay();
  LaunchSet set;
  set.is_folder_ = !replay.launch_folder().empty();
  if (set.is_folder_ && !replay.launch().empty())
    return absl::InvalidArgumentError("give either a launch file or a folder of them");
  set.name_ = replay.launch_name();
  if (set.name_.empty()) set.name_ = set.is_folder_ ? "the launch folder" : "the launch file";

  std::vector<std::pair<std::string, const std::string*>> texts;
  if (!replay.launch().empty()) texts.emplace_back(set.name_, &replay.launch());
  for (const v1::ReplayOptions::LaunchFile& file : replay.launch_folder())
    texts.emplace_back(file.name(), &file.text());
  for (const auto& [name, text] : texts) {
    absl::StatusOr<LaunchFile> file = LaunchFile::Parse(*text, name, files, settings);
    if (!file.ok()) return file.status();
    set.files_.push_back({*std::move(file)});
  }
  absl::Status status = set.CheckSettings(settings);
  status.Update(set.AssignShapes(options));
  if (!status.ok()) return status;
  return set;
}

// With a folder, a setting that no file has may be meant for Tensile's kernels.
absl::Status LaunchSet::CheckSettings(const Settings& settings) const {
  if (!IsOneFile()) return absl::OkStatus();
  if (settings.activation)
    return absl::InvalidArgumentError("--activation is for Tensile kernels; a launch file sets its own");
  for (const auto& [setting, value] : ConstantsOf(settings)) {
    if (files_.front().file.HasConstant(setting)) continue;
    return absl::InvalidArgumentError(absl::StrFormat("--%s sets the constant %s, which %s does not have",
                                                      absl::StrReplaceAll(setting, {{"_", "-"}}), setting,
                                                      name_));
  }
  return absl::OkStatus();
}

// Each file gets the shapes that it can take, or its own if there is none.
absl::Status LaunchSet::AssignShapes(const v1::CheckOptions& options) {
  for (const v1::Shape& shape : options.shapes()) {
    // The Tensile planner can take a GEMM's shape.
    bool is_taken = shape.sizes().empty();
    for (auto& [file, shapes] : files_) {
      const absl::StatusOr<v1::Shape> complete = file.Complete(shape);
      if (!complete.ok() && IsOneFile()) return complete.status();
      if (complete.ok()) shapes.push_back(*complete);
      is_taken = is_taken || complete.ok();
    }
    if (is_taken) continue;
    return absl::InvalidArgumentError(
        empty()
            ? absl::StrFormat("the shape %s is for a launch file, and there is none; a GEMM needs M, N and K",
                              ShapeName(shape))
            : absl::StrFormat("no file of %s takes the shape %s", name_, ShapeName(shape)));
  }
  for (auto& [file, shapes] : files_) {
    if (shapes.empty()) shapes = file.default_shapes();
    if (shapes.empty() && file.TakesShape()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "%s needs a shape: give --shape %s, or list some under \"shapes\"", file.name(), file.ShapeForm()));
    }
  }
  return absl::OkStatus();
}

bool LaunchSet::Launches(KernelRef code) const {
  return std::ranges::any_of(files_, [&](const Entry& entry) { return entry.file.Launches(code); });
}

bool LaunchSet::NeedsOthersFor(const object::Kernel& kernel) const {
  return std::ranges::any_of(files_, [&](const Entry& entry) { return entry.file.NeedsOthersFor(kernel); });
}

void LaunchSet::ForEachPlan(KernelRef code, Visit visit) const {
  for (const auto& [file, shapes] : files_) {
    if (!file.Launches(code)) continue;
    const auto plan_at = [&](const v1::Shape& shape) {
      absl::StatusOr<Plan> plan = file.MakePlan(code, shape);
      // Two files may launch one kernel at one shape.
      if (plan.ok() && is_folder_) plan->settings.push_back(file.name());
      return plan;
    };
    if (!file.TakesShape()) visit(plan_at({}), nullptr);
    for (const v1::Shape& shape : shapes) visit(plan_at(shape), &shape);
  }
}

}  // namespace wavegate::launch
