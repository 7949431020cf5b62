// The launch files of a check: none, one, or a folder of them.
//
//   auto files = LaunchSet::Parse(options, siblings, settings);
//   files->ForEachPlan({&code_object, &kernel}, [](absl::StatusOr<Plan> plan, const v1::Shape* shape) {...});
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "analyzers/launch/file/launch_file.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::launch {

class LaunchSet {
 public:
  // The shape is null for a file that takes none.
  using Visit = absl::FunctionRef<void(absl::StatusOr<Plan>, const v1::Shape*)>;

  // `files` are the arrays that they may name, and must outlive the set. InvalidArgument for a mistake in a
  // file, and for a shape or setting that none can take.
  static absl::StatusOr<LaunchSet> Parse(const v1::CheckOptions& options,
                                         std::span<const object::InputFile> files, const Settings& settings);

  bool empty() const { return files_.empty(); }
  // One file stands for every kernel. A folder leaves those that it does not launch to the other planners.
  bool IsOneFile() const { return !empty() && !is_folder_; }
  // Of the file or the folder.
  const std::string& name() const { return name_; }

  bool Launches(KernelRef code) const;
  // Whether the kernel's plans name another kernel too.
  bool NeedsOthersFor(const object::Kernel& kernel) const;
  // For each file that launches the kernel, and each shape.
  void ForEachPlan(KernelRef code, Visit visit) const;

 private:
  struct Entry {
    LaunchFile file;
    std::vector<v1::Shape> shapes;
  };

  absl::Status CheckSettings(const Settings& settings) const;
  absl::Status AssignShapes(const v1::CheckOptions& options);

  std::string name_;
  bool is_folder_ = false;
  std::vector<Entry> files_;
};

}  // namespace wavegate::launch
