// Every kind of finding. docs/hazards.md has an example of each.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace wavegate::finding {

enum class Severity : uint8_t { kInfo, kWarning, kError };

enum class Kind : uint8_t {
  kReadBeforeWait,
  kWriteBeforeWait,
  kPartialRegister,
  kBackPressure,
  kSourceOverwritten,
  kWaitStates,
  kBarrierNotAwaited,
  kPendingAtEnd,
  kLdsRace,
  kLdsUninitialized,
  kOutOfBounds,
  kGlobalRace,
  kStaleHandoff,
  kDeadlock,
  kOutputUnwritten,
  kRegisterUninitialized,
  kScratchUninitialized,
  kScheduleDependent,
  kUseAfterFree,
  kGlobalUninitialized,
  kStreamRace,
  kDivergentBarrier,
  kTrap,
  kCount,
};

struct KindInfo {
  Kind kind;
  // Fingerprints and suppressions hold it, so it never changes.
  std::string_view name;
  // Unless the rule that finds it says otherwise.
  Severity severity;
  // {access} is "{consumer} reads {resource}", or "writes".
  std::string_view sentence;
  // What to do, where the finding names no instruction to insert.
  std::string_view advice;
};

// clang-format off
inline constexpr auto kKinds = std::to_array<KindInfo>({
    {Kind::kReadBeforeWait, "read-before-wait", Severity::kError,
     "{consumer} reads {resource} before {producer} is known to have written it."},
    {Kind::kWriteBeforeWait, "write-before-wait", Severity::kError,
     "{consumer} writes {resource} while {producer} may still overwrite it."},
    {Kind::kPartialRegister, "partial-register", Severity::kWarning,
     "{access} while {producer} is still loading another part of it."},
    {Kind::kBackPressure, "back-pressure", Severity::kInfo,
     "{access} with no wait for {producer}; only a full counter has completed it."},
    {Kind::kSourceOverwritten, "source-overwritten", Severity::kError,
     "{consumer} overwrites {resource}, which {producer} may still read."},
    {Kind::kWaitStates, "wait-states", Severity::kWarning,
     "{consumer} follows {producer} too closely."},
    {Kind::kBarrierNotAwaited, "barrier-not-awaited", Severity::kError,
     "The wave reaches {consumer} without having waited for the barrier that it signalled.",
     "put s_barrier_wait on every path that follows the signal"},
    {Kind::kPendingAtEnd, "pending-at-end", Severity::kWarning,
     "The wave ends while {producer} is still in flight."},
    {Kind::kLdsRace, "lds-race", Severity::kError,
     "{access}, and nothing orders it with {producer}.",
     "wait for the earlier access and put a barrier between the two, or give each its own bytes"},
    {Kind::kLdsUninitialized, "lds-uninitialized", Severity::kError,
     "{consumer} reads {resource}, which nothing has written.",
     "write those bytes first, or keep their value out of the result"},
    {Kind::kOutOfBounds, "out-of-bounds", Severity::kError,
     "{access}, which is out of bounds.",
     "mask the lane or bound its address; if a launch file may be at fault, read it with --plan"},
    {Kind::kGlobalRace, "global-race", Severity::kError,
     "{access}, and nothing orders it with {producer}.",
     "order the two with a barrier or, between workgroups, a flag; or give each its own bytes"},
    {Kind::kStaleHandoff, "stale-handoff", Severity::kError,
     "{access} and may not see what {producer} stored from another workgroup.",
     "pass the flag through vector memory, with device scope"},
    {Kind::kDeadlock, "deadlock", Severity::kError,
     "A wave never gets past {consumer}.",
     "make every wave reach the barrier, or some workgroup set the flag; check --plan shows the launch"},
    {Kind::kOutputUnwritten, "output-unwritten", Severity::kError,
     "The kernel ends without writing {resource}.",
     "store the element; if the grid may be too small, read the launch with --plan"},
    {Kind::kRegisterUninitialized, "register-uninitialized", Severity::kError,
     "{consumer} reads {resource}, which nothing has written.",
     "write the register first, in every lane that is used"},
    {Kind::kScratchUninitialized, "scratch-uninitialized", Severity::kError,
     "{consumer} reads {resource}, which nothing has written.",
     "give the local variable a value first"},
    {Kind::kScheduleDependent, "schedule-dependent", Severity::kWarning,
     "{access}, and what that holds at the end depends on the order in which waves run.",
     "make the waves wait for each other, or combine their values with an atomic"},
    {Kind::kUseAfterFree, "use-after-free", Severity::kError,
     "{access}, which has been freed.",
     "free the block after its last use, and only once"},
    {Kind::kGlobalUninitialized, "global-uninitialized", Severity::kError,
     "{consumer} reads {resource}, which nothing has written.",
     "copy to those bytes first, or clear them with hipMemset"},
    {Kind::kStreamRace, "stream-race", Severity::kError,
     "{access} while other work may be using it.",
     "put both in one stream, or order them with an event or by waiting on the host"},
    {Kind::kDivergentBarrier, "divergent-barrier", Severity::kError,
     "Only some threads of a wave reach {consumer}.",
     "move the __syncthreads() out of the branch, so that every thread of the block reaches it"},
    {Kind::kTrap, "trap", Severity::kError,
     "A wave traps, which aborts the launch."},
});
// clang-format on
static_assert(kKinds.size() == static_cast<size_t>(Kind::kCount) &&
              std::ranges::is_sorted(kKinds, {}, &KindInfo::kind));

constexpr const KindInfo& InfoOf(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

// Null for a name that this release does not have.
constexpr const KindInfo* FindKind(std::string_view name) {
  const auto* found = std::ranges::find(kKinds, name, &KindInfo::name);
  return found == kKinds.end() ? nullptr : found;
}

}  // namespace wavegate::finding
