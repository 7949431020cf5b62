#include "analyzers/verify/kernel_check.h"

#include <utility>

#include "analyzers/verify/description.h"
#include "analyzers/verify/settings.h"
#include "common/base/status_macros.h"

namespace wavegate::verify {

absl::StatusOr<std::unique_ptr<KernelCheck>> KernelCheck::Start(const object::CodeObject& code_object,
                                                                const object::Kernel& kernel,
                                                                object::ProgramBuilder& programs,
                                                                const v1::CheckOptions& options,
                                                                v1::KernelReport& report) {
  WAVEGATE_RETURN_IF_ERROR(CheckKernelSize(kernel, options));
  isa::Program program = programs.Build(code_object, kernel);
  report.set_instructions(program.size());
  WAVEGATE_RETURN_IF_ERROR(CheckKernelSize(program, options));
  if (program.entries.empty()) return absl::InvalidArgumentError("the kernel has no instructions");
  DescribeCode(code_object, kernel, program, options, report);
  return std::make_unique<KernelCheck>(code_object, kernel, std::move(program), options);
}

KernelCheck::KernelCheck(const object::CodeObject& code_object, const object::Kernel& kernel,
                         isa::Program program, const v1::CheckOptions& options)
    : code_object_(code_object),
      kernel_(kernel),
      options_(options),
      program_(std::move(program)),
      graph_(cfg::BuildGraph(program_, /*is_snippet=*/!kernel.has_descriptor)),
      lds_(kernel.is_whole ? std::make_unique<LdsCheck>(kernel, graph_) : nullptr),
      static_evidence_(code_object, graph_, options, ToStaticOptions(options, kernel), lds_.get()) {
  for (const uint64_t address : code_object.OmissionsIn(kernel)) {
    static_evidence_.AddGap({finding::Cause::kCodeLeftOut,
                             "the listing leaves out code after this instruction",
                             program_.IndexOf(address)});
  }
}

void KernelCheck::RunStatic(absl::FunctionRef<std::vector<LaunchedWorkgroup>()> workgroups,
                            v1::KernelReport& report) {
  if (options_.only() == v1::REPLAY) return;
  report.add_analyses(v1::STATIC);
  static_evidence_.AddStatic(waits::RunStaticPass(graph_, ToStaticOptions(options_, kernel_)));
  if (lds_ != nullptr && lds_->HasAccesses()) static_evidence_.AddStatic({lds_->Run(options_, workgroups())});
}

void KernelCheck::Write(KernelReplays replays, v1::KernelReport& report) const {
  if (!replays.rows.empty()) report.add_analyses(v1::REPLAY);
  AddTraffic({code_object_, program_}, replays.traffic, report);
  Evidence evidence = static_evidence_;
  evidence.AddReplays(std::move(replays));
  evidence.WriteTo(report);
  if (code_object_.is_compiled && code_object_.source_map == nullptr && !report.findings().empty())
    report.add_notes("build with -gline-tables-only to see the source line of each finding");
}

}  // namespace wavegate::verify
