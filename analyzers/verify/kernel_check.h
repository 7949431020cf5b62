// One kernel's check, from its decoding to its report, whatever launches it.
#pragma once

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analyzers/input/object/program_builder.h"
#include "analyzers/verify/evidence.h"

namespace wavegate::verify {

class KernelCheck {
 public:
  // Decodes the kernel and describes it in `report`. The other arguments must outlive the result.
  static absl::StatusOr<std::unique_ptr<KernelCheck>> Start(const object::CodeObject& code_object,
                                                            const object::Kernel& kernel,
                                                            object::ProgramBuilder& programs,
                                                            const v1::CheckOptions& options,
                                                            v1::KernelReport& report);
  KernelCheck(const object::CodeObject& code_object, const object::Kernel& kernel, isa::Program program,
              const v1::CheckOptions& options);

  const isa::Program& program() const { return program_; }

  // Unless the options leave it out. `workgroups` are those that the kernel is launched with, where that is
  // known.
  void RunStatic(absl::FunctionRef<std::vector<LaunchedWorkgroup>()> workgroups, v1::KernelReport& report);
  // Adds what the static pass and these replays found.
  void Write(KernelReplays replays, v1::KernelReport& report) const;

 private:
  const object::CodeObject& code_object_;
  const object::Kernel& kernel_;
  const v1::CheckOptions& options_;
  const isa::Program program_;
  const cfg::Graph graph_;
  const std::unique_ptr<LdsCheck> lds_;
  Evidence static_evidence_;
};

}  // namespace wavegate::verify
