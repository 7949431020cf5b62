#include "analyzers/verify/settings.h"

#include <algorithm>

#include "analyzers/verify/argument_names.h"
#include "common/base/cpp_names.h"
#include "common/base/limits.h"
#include "common/base/target_names.h"
#include "llvm/Demangle/Demangle.h"

namespace wavegate::verify {
namespace {

constexpr object::Limit kKernelInstructions{limits::kKernelInstructions, "--max-kernel-instructions"};
// No instruction is longer, so this many bytes for each bounds a kernel's size before it is decoded.
constexpr uint64_t kLongestInstruction = 20;

object::Limit Overridden(object::Limit limit, uint64_t setting) {
  if (setting != 0) limit.most = setting;
  return limit;
}

}  // namespace

absl::StatusOr<object::OpenOptions> ToOpenOptions(const v1::CheckOptions& options) {
  object::OpenOptions open;
  if (!options.arch().empty()) {
    const absl::StatusOr<isa::Target> arch = isa::ParseTarget(TargetMeant(options.arch()));
    if (!arch.ok()) return arch.status();
    open.arch = *arch;
  }
  open.defsyms.assign(options.assembly().defsyms().begin(), options.assembly().defsyms().end());
  const v1::Limits& limits = options.limits();
  open.file_bytes = Overridden(open.file_bytes, limits.file_bytes());
  open.unpacked_bytes = Overridden(open.unpacked_bytes, limits.unpacked_bytes());
  open.source_bytes = Overridden(open.source_bytes, limits.source_bytes());
  open.kernels = Overridden(open.kernels, limits.kernels());
  return open;
}

waits::StaticOptions ToStaticOptions(const v1::CheckOptions& options, const object::Kernel& kernel) {
  return {.rely_on_back_pressure = !options.no_back_pressure(),
          .include_info = options.include_info() || options.fail_on() == v1::INFO,
          .all_warnings =
              options.all_warnings() || options.fail_on() == v1::WARNING || options.fail_on() == v1::INFO,
          .is_snippet = !kernel.has_descriptor,
          .work_item_ids = {kernel.max_workgroup_size, kernel.descriptor.workitem_id_dimensions > 1},
          .arguments = {kernel.descriptor, NameArguments(kernel)}};
}

races::RunOptions ToRunOptions(const v1::CheckOptions& options, int threads) {
  races::RunOptions run{.rely_on_back_pressure = !options.no_back_pressure(),
                        .include_info = options.include_info() || options.fail_on() == v1::INFO,
                        .worst_case_timing = options.replay().worst_case_timing(),
                        .threads = threads,
                        .count_traffic = options.has_inspect(),
                        .seed = options.replay().seed()};
  if (options.limits().workgroup_steps() != 0) run.workgroup_steps = options.limits().workgroup_steps();
  if (options.replay().simd() == v1::ReplayOptions::BASELINE) run.simd = emulator::Simd::kBaseline;
  if (options.replay().simd() == v1::ReplayOptions::AVX2)
    run.simd = std::min(run.simd, emulator::Simd::kAvx2);
  return run;
}

absl::Status CheckKernelSize(const object::Kernel& kernel, const v1::CheckOptions& options) {
  return Overridden(kKernelInstructions, options.limits().kernel_instructions())
      .Check(kernel.size / kLongestInstruction, "or more instructions in a kernel");
}

absl::Status CheckKernelSize(const isa::Program& program, const v1::CheckOptions& options) {
  return Overridden(kKernelInstructions, options.limits().kernel_instructions())
      .Check(program.size(), "instructions in a kernel");
}

std::string Demangled(const std::string& name) {
  const std::string demangled = name.starts_with("_Z") ? llvm::demangle(name) : name;
  return demangled == name ? "" : demangled;
}

bool MatchesGlobs(const object::Kernel& kernel, const v1::CheckOptions& options) {
  if (options.kernels().empty()) return true;
  const std::string demangled = Demangled(kernel.name);
  return std::ranges::any_of(options.kernels(), [&](const std::string& glob) {
    return MatchesKernel(glob, kernel.name, demangled);
  });
}

}  // namespace wavegate::verify
