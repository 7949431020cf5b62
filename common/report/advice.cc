#include "common/report/advice.h"

#include <algorithm>

#include "common/kinds/finding_kinds.h"
#include "common/kinds/gap_causes.h"
#include "common/report/kind_texts.h"
#include "common/report/wording.h"

namespace wavegate::report {

std::string AdviceText(const v1::Finding& finding) {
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
