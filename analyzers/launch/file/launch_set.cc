#include "analyzers/launch/file/launch_set.h"

#include <algorithm>

namespace wavegate::launch {

absl::StatusOr<LaunchSet> LaunchSet::Parse(const v1::CheckOptions& options,
                                           std::span<const object::InputFile> files,
                                           const Settings& settings) {
  const v1::ReplayOptions& replay = options.replay();
  LaunchSet set;
  if (replay.launch().empty()) return set;
  set.name_ = replay.launch_name().empty() ? "the launch file" : replay.launch_name();
  set.shapes_.assign(options.shapes().begin(), options.shapes().end());
  for (v1::Shape& shape : set.shapes_) {
    if (shape.sizes().empty()) shape.set_batch(std::max(shape.batch(), 1U));
  }
  absl::StatusOr<LaunchFile> file = LaunchFile::Parse(replay.launch(), set.name_, files, settings);
  if (!file.ok()) return file.status();
  if (!file->TakesShape() && !set.shapes_.empty()) {
    return absl::InvalidArgumentError(set.name_ + " takes no shape: it does not use M, N, K or batch");
  }
  if (file->TakesShape() && set.shapes_.empty() && file->default_shapes().empty()) {
    return absl::InvalidArgumentError(set.name_ +
                                      " needs a shape: give --shape MxNxK, or list some under \"shapes\"");
  }
  set.files_.push_back(*std::move(file));
  return set;
}

bool LaunchSet::Launches(KernelRef code) const {
  return std::ranges::any_of(files_, [&](const LaunchFile& file) { return file.Launches(*code.kernel); });
}

bool LaunchSet::NeedsOthersFor(const object::Kernel& kernel) const {
  return std::ranges::any_of(files_, [&](const LaunchFile& file) { return file.NeedsOthersFor(kernel); });
}

void LaunchSet::ForEachPlan(KernelRef code, Visit visit) const {
  for (const LaunchFile& file : files_) {
    if (!file.Launches(*code.kernel)) continue;
    if (!file.TakesShape()) visit(file.MakePlan(code, {}), nullptr);
    for (const v1::Shape& shape : shapes_.empty() ? file.default_shapes() : shapes_)
      visit(file.MakePlan(code, shape), &shape);
  }
}

}  // namespace wavegate::launch
