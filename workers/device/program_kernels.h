// The modules that a program has loaded, and the report on each kernel that it has launched.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analyzers/input/object/program_code.h"
#include "analyzers/verify/kernel_check.h"
#include "analyzers/verify/launch_rows.h"
#include "workers/protocol/hip_messages.h"

namespace wavegate::engine {

struct ProgramModule {
  std::string name;
  object::LoadedCode code;
  // While it is loaded.
  std::optional<device::Module> placed;
  // For captures.
  std::string packed_code;
};

class ProgramKernel {
 public:
  // All must outlive it. `number` is that of its report.
  ProgramKernel(uint32_t number, ProgramModule& module, const object::Kernel& kernel,
                const v1::CheckOptions& options);

  ProgramModule& module() const { return module_; }
  const object::Kernel& kernel() const { return kernel_; }
  bool is_checked() const { return is_checked_; }
  // As a person would write it.
  std::string ShortName() const;
  protocol::hip::KernelFacts Facts() const;

  // The first launch brings the static pass. Null if the kernel cannot run.
  const isa::Program* Prepare(const device::Launch& launch, object::ProgramBuilder& programs);
  // Returns whether it has found anything new.
  bool Add(const device::Launch& launch, races::RunResult result);
  void AddToLastLaunch(finding::Finding finding);
  std::string PlaceOf(isa::InstructionIndex index) const;

  // If it has changed since the last time.
  void SendReport();

 private:
  const uint32_t number_;
  ProgramModule& module_;
  const object::Kernel& kernel_;
  const v1::CheckOptions& options_;
  const bool is_checked_;
  bool is_prepared_ = false;
  bool has_changed_ = false;
  std::unique_ptr<verify::KernelCheck> check_;
  isa::Program unchecked_program_;
  v1::KernelReport description_;
  verify::LaunchRows rows_;
};

}  // namespace wavegate::engine
