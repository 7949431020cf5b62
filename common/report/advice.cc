#include "common/report/advice.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

struct Advice {
  const char* subject;
  const char* text;
};

constexpr auto kByKind = std::to_array<Advice>({
    {"barrier-not-awaited", "put s_barrier_wait on every path that follows the signal"},
    {"lds-race", "wait for the earlier access and put a barrier between the two, or give each its own bytes"},
    {"global-race",
     "order the two with a barrier or, between workgroups, a flag; or give each its own bytes"},
    {"stale-handoff", "pass the flag through vector memory, with device scope"},
    {"out-of-bounds",
     "mask the lane or bound its address; if the launch may be at fault, read it with --plan"},
    {"deadlock",
     "make every wave reach the barrier, or some workgroup set the flag; --plan shows the launch"},
    {"lds-uninitialized", "write those bytes first, or keep their value out of the result"},
    {"output-unwritten", "store the element; if the grid may be too small, read the launch with --plan"},
});

// By a part of the gap's reason.
constexpr auto kByGap = std::to_array<Advice>({
    {"unknown instruction", "check that the target is the one that the code was built for"},
    {"unsupported instruction", "no rule covers that instruction, so read the waits around it yourself"},
    {"is unresolved", "branch to a label, or read the waits on both sides of that jump yourself"},
    {"register index is not known", "wait for all loads ahead of the indexed instruction"},
    {"past the end of the code", "end every path with s_endpgm"},
    {"the call is recursive", "start the function with a full wait"},
    {"too many", "check the kernel in parts, or with --only replay"},
    {"leaves out code", "give the whole listing, or the code object"},
    {"replay does not", "--only static gives a verdict without replay"},
});

}  // namespace

std::string AdviceText(const v1::Finding& finding) {
  if (!finding.required_wait().empty()) return FixText(finding);
  const auto* advice = std::ranges::find(kByKind, finding.kind(), &Advice::subject);
  return advice == kByKind.end() || absl::StrContains(finding.message(), "Missing step") ? "" : advice->text;
}

std::vector<std::string> NextSteps(const v1::KernelReport& kernel) {
  std::vector<std::string> steps;
  if (std::ranges::count(kernel.replays(), v1::Replay::MISMATCHED, &v1::Replay::outcome) > 0) {
    steps.emplace_back(
        "an output is wrong; compare --plan with what the host passes, and check that the host allows that "
        "shape");
  }
  for (const Advice& advice : kByGap) {
    const auto applies = [&](const v1::Gap& gap) { return absl::StrContains(gap.reason(), advice.subject); };
    if (std::ranges::any_of(kernel.gaps(), applies)) steps.emplace_back(advice.text);
  }
  return steps;
}

}  // namespace wavegate::report
