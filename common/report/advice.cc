#include "common/report/advice.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/cpp_names.h"
#include "common/kinds/finding_kinds.h"
#include "common/kinds/gap_causes.h"
#include "common/report/kind_texts.h"
#include "common/report/wording.h"

namespace wavegate::report {

namespace {

std::string LineText(const v1::Location& at) { return absl::StrCat(at.file(), ":", at.line()); }

}  // namespace

std::string BarrierAdvice(const v1::Finding& finding) {
  const v1::Location& earlier = finding.producer();
  const v1::Location& later = finding.consumer();
  const v1::Occurrence& first = finding.occurrence();
  const bool is_in_one_block = std::ranges::equal(first.workgroup(), first.producer_workgroup());
  const bool is_in_one_wave = finding.has_occurrence() && first.wave() == first.producer_wave();
  if (!IsCppSource(earlier.file()) || !IsCppSource(later.file()) || !is_in_one_block || is_in_one_wave ||
      (finding.kind() != "lds-race" && finding.kind() != "global-race")) {
    return "";
  }
  const v1::Location& barrier = finding.wait_before();
  if (barrier.text().starts_with("s_barrier")) {
    // __syncthreads() does not wait for a load into LDS either.
    if (!earlier.text().starts_with("ds_")) return "";
    return absl::StrCat("the barrier at ", LineText(barrier), " waits for no access; use __syncthreads()");
  }
  if (earlier.file() == later.file() && earlier.line() == later.line()) {
    return absl::StrCat(
        "threads meet at ", LineText(later),
        "; give each its own element, use an atomic, or part their turns with __syncthreads()");
  }
  return absl::StrCat("put __syncthreads() between ", LineText(earlier), " and ", LineText(later));
}

std::string AdviceText(const v1::Finding& finding) {
  if (std::string barrier = BarrierAdvice(finding); !barrier.empty()) return barrier;
  if (std::string fix = FixText(finding); !fix.empty()) return fix;
  const finding::KindInfo* kind = finding::FindKind(finding.kind());
  return kind == nullptr || finding.explains_fix() ? "" : std::string(kind->advice);
}

std::vector<std::string> NextSteps(const v1::KernelReport& kernel) {
  std::vector<std::string> steps;
  if (std::ranges::count(kernel.replays(), v1::Replay::MISMATCHED, &v1::Replay::outcome) > 0) {
    const auto may_explain = [](const v1::Finding& finding) {
      return finding.severity() == v1::ERROR || (IsRace(finding.kind()) && finding.has_occurrence());
    };
    steps.emplace_back(
        std::ranges::any_of(kernel.findings(), may_explain)
            ? "an output is wrong, and the kernel's findings may be why; mend those first"
            : "an output is wrong; compare --plan with what the host passes, and check that the "
              "host allows that shape");
  }
  for (const finding::CauseInfo& cause : finding::kCauses) {
    if (!cause.advice.empty() && std::ranges::count(kernel.gaps(), cause.name, &v1::Gap::cause) > 0)
      steps.emplace_back(cause.advice);
  }
  return steps;
}

}  // namespace wavegate::report
