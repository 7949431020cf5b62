#include "workers/device/program_kernels.h"

#include <algorithm>
#include <utility>

#include "analyzers/verify/locator.h"
#include "analyzers/verify/settings.h"
#include "common/base/cpp_names.h"
#include "common/base/gaps.h"
#include "workers/device/links.h"

namespace wavegate::engine {

ProgramKernel::ProgramKernel(uint32_t number, ProgramModule& module, const object::Kernel& kernel,
                             const v1::CheckOptions& options)
    : number_(number),
      module_(module),
      kernel_(kernel),
      options_(options),
      is_checked_(verify::MatchesGlobs(kernel, options)) {
  description_.set_name(kernel.name);
  description_.set_demangled_name(verify::Demangled(kernel.name));
  description_.set_arch(module.code.object.target.Name());
}

std::string ProgramKernel::ShortName() const {
  constexpr size_t kMostBytes = 60;
  const std::string& demangled = description_.demangled_name();
  return demangled.empty() ? kernel_.name : FunctionName(demangled, kMostBytes);
}

protocol::hip::KernelFacts ProgramKernel::Facts() const {
  // Close to every target's, which is all that a choice of grid needs.
  constexpr uint32_t kSimds = 4;
  constexpr uint32_t kMostWavesPerSimd = 8;
  constexpr uint32_t kRegistersPerSimd = 512;
  const isa::KernelDescriptor& descriptor = kernel_.descriptor;
  const uint32_t waves = kRegistersPerSimd / std::max(descriptor.vector_registers, 1U);
  return {.kernel = number_,
          .most_work_items = kernel_.max_workgroup_size != 0 ? kernel_.max_workgroup_size : 1024,
          .lds_bytes = descriptor.lds_bytes,
          .scratch_bytes = descriptor.scratch_bytes,
          .vector_registers = descriptor.vector_registers,
          .waves_per_unit = kSimds * std::clamp(waves, 1U, kMostWavesPerSimd)};
}

const isa::Program* ProgramKernel::Prepare(const device::Launch& launch, object::ProgramBuilder& programs) {
  const bool is_first = !std::exchange(is_prepared_, true);
  if (!is_checked_) {
    if (is_first) unchecked_program_ = programs.Build(module_.code.object, kernel_);
    return &unchecked_program_;
  }
  if (is_first) {
    auto check = verify::KernelCheck::Start(module_.code.object, kernel_, programs, options_, description_);
    if (check.ok()) {
      check_ = *std::move(check);
      check_->RunStatic(
          [&] { return std::vector<verify::LaunchedWorkgroup>{{launch.block, launch.dynamic_lds_bytes}}; },
          description_);
    } else {
      AddGap(finding::Cause::kNotChecked, std::string(check.status().message()), description_);
    }
    // The launch may never end.
    has_changed_ = true;
    SendReport();
  }
  return check_ == nullptr ? nullptr : &check_->program();
}

bool ProgramKernel::Add(const device::Launch& launch, races::RunResult result) {
  has_changed_ = true;
  const bool is_new = rows_.Add(launch, std::move(result));
  if (is_new) SendReport();
  return is_new;
}

void ProgramKernel::AddToLastLaunch(finding::Finding finding) {
  has_changed_ = true;
  if (rows_.AddToLast(std::move(finding))) SendReport();
}

std::string ProgramKernel::PlaceOf(isa::InstructionIndex index) const {
  const v1::Location at = verify::Locator{module_.code.object, check_->program()}.At(index);
  return at.line() == 0 ? at.address() : PlaceText({at.file(), at.line()});
}

void ProgramKernel::SendReport() {
  if (!std::exchange(has_changed_, false)) return;
  v1::DeviceEvent event;
  event.mutable_kernel()->set_number(number_);
  event.mutable_kernel()->set_file(module_.name);
  v1::KernelReport& report = *event.mutable_kernel()->mutable_report() = description_;
  if (check_ != nullptr) check_->Write(rows_.Replays(), report);
  Tell(std::move(event));
}

}  // namespace wavegate::engine
