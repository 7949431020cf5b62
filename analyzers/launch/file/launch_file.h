// A launch file says how to run a kernel that wavegate does not recognise. docs/launch-files.md has the
// format.
//
//   auto file = LaunchFile::Parse(text, "launch.yaml", siblings, settings);
//   if (file->Launches({&code_object, &kernel})) Run(file->MakePlan({&code_object, &kernel}, shape));
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/launch/file/launch_spec.h"
#include "analyzers/launch/plan/plan.h"

namespace wavegate::launch {

// Such as "256x256x64" or "seq=300,heads=2".
std::string ShapeName(const v1::Shape& shape);

// The settings as constants, such as split_k.
Scope ConstantsOf(const Settings& settings);

// Every mistake in the file is InvalidArgument, with its name and line.
class LaunchFile {
 public:
  // `files` are the arrays that it may name, and must outlive it. A setting replaces the constant of its
  // name, if there is one.
  static absl::StatusOr<LaunchFile> Parse(const std::string& text, const std::string& name,
                                          std::span<const object::InputFile> files, const Settings& settings);

  const std::string& name() const { return name_; }
  bool HasConstant(const std::string& name) const;

  bool TakesShape() const { return !spec_.sizes.empty(); }
  // Those that it lists, or else the one that its sizes' defaults make, if they all have one.
  const std::vector<v1::Shape>& default_shapes() const { return spec_.shapes; }
  // The shape with the defaults of the sizes that it leaves out. InvalidArgument if it is not for this file.
  absl::StatusOr<v1::Shape> Complete(const v1::Shape& shape) const;
  // How to give it a shape, such as "MxNxK" or "seq=N,heads=N".
  std::string ShapeForm() const;

  bool Launches(KernelRef code) const;
  // Whether the kernel's plans name another kernel too.
  bool NeedsOthersFor(const object::Kernel& kernel) const;
  // A launch whose pattern matches `subject` runs it; any other runs the first match in its code object.
  // A shape that the file's requirements exclude is Skipped.
  absl::StatusOr<Plan> MakePlan(KernelRef subject, const v1::Shape& shape) const;

 private:
  LaunchFile(std::string name, spec::File spec) : name_(std::move(name)), spec_(std::move(spec)) {}

  bool Matches(const object::Kernel& kernel) const;
  absl::StatusOr<Scope> SizesOf(const v1::Shape& shape) const;

  std::string name_;
  spec::File spec_;
  Scope overrides_;
};

}  // namespace wavegate::launch
