// Every cause of a gap: something that should have been checked and was not, which makes a kernel
// inconclusive.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace wavegate::finding {

enum class Cause : uint8_t {
  kUnknownInstruction,
  kUnsupportedInstruction,
  kUnresolvedJump,
  kStrayBranch,
  kUnknownIndex,
  kRunsPastEnd,
  kRecursion,
  kTooManyPaths,
  kCodeLeftOut,
  // The rest do not bear on the static check of waits.
  kLdsUnchecked,
  kNotEmulated,
  kReplayStopped,
  kNotReplayed,
  kFindingsLeftOut,
  kNotChecked,
  kUnsupportedCall,
  kCount,
};

struct CauseInfo {
  Cause cause;
  std::string_view name;
  // Empty where each gap's own reason says what to do.
  std::string_view advice;
};

// clang-format off
inline constexpr auto kCauses = std::to_array<CauseInfo>({
    {Cause::kUnknownInstruction, "unknown-instruction", "check that the target is the one that the code was built for"},
    {Cause::kUnsupportedInstruction, "unsupported-instruction",
     "no rule covers that instruction, so read the waits around it yourself"},
    {Cause::kUnresolvedJump, "unresolved-jump",
     "branch to a label, or read the waits on both sides of that jump yourself"},
    {Cause::kStrayBranch, "stray-branch"},
    {Cause::kUnknownIndex, "unknown-index", "wait for all loads ahead of the indexed instruction"},
    {Cause::kRunsPastEnd, "runs-past-end", "end every path with s_endpgm"},
    {Cause::kRecursion, "recursion", "start the function with a full wait"},
    {Cause::kTooManyPaths, "too-many-paths", "check the kernel in parts, or with --only replay"},
    {Cause::kCodeLeftOut, "code-left-out", "give the whole listing, or the code object"},
    {Cause::kLdsUnchecked, "lds-unchecked",
     "to accept the LDS accesses that were not checked, suppress the kind lds-unchecked for the kernel"},
    {Cause::kNotEmulated, "not-emulated", "--only static gives a verdict without replay"},
    {Cause::kReplayStopped, "replay-stopped"},
    {Cause::kNotReplayed, "not-replayed"},
    {Cause::kFindingsLeftOut, "findings-left-out"},
    {Cause::kNotChecked, "not-checked"},
    {Cause::kUnsupportedCall, "unsupported-call"},
});
// clang-format on
static_assert(kCauses.size() == static_cast<size_t>(Cause::kCount) &&
              std::ranges::is_sorted(kCauses, {}, &CauseInfo::cause));

constexpr const CauseInfo& InfoOf(Cause cause) { return kCauses[static_cast<size_t>(cause)]; }

constexpr bool LeavesWaitsUnchecked(std::string_view name) {
  return std::ranges::find(kCauses, name, &CauseInfo::name) < &InfoOf(Cause::kLdsUnchecked);
}

}  // namespace wavegate::finding
