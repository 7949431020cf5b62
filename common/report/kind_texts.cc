#include "common/report/kind_texts.h"

#include <algorithm>
#include <array>

#include "common/kinds/finding_kinds.h"

namespace wavegate::report {
namespace {

using finding::Kind;

struct KindTexts {
  Kind kind;
  bool is_race;
  const char* summary;
  const char* description;
};

constexpr auto kTexts = std::to_array<KindTexts>({
    {Kind::kReadBeforeWait, true, "A register is read before its wait",
     "An instruction reads a register that a load may not have written yet, since no wait on some path "
     "between the two covers that load."},
    {Kind::kWriteBeforeWait, true, "A register is written while a load may still overwrite it",
     "An instruction writes the destination of a load that may be in flight, so either value can be the one "
     "that stays."},
    {Kind::kPartialRegister, true, "Part of a register is used while a load fills another part",
     "An instruction uses one half or some lanes of a register while a load fills the others. On this target "
     "the two can disturb each other."},
    {Kind::kBackPressure, true, "Only a full counter completes a load",
     "No wait covers the load. It is complete only because so many operations followed that its counter "
     "filled up."},
    {Kind::kSourceOverwritten, true, "A register is overwritten while a memory instruction may still read it",
     "A memory instruction reads its address or data some time after it is issued, and nothing waits for "
     "that "
     "before the register changes."},
    {Kind::kWaitStates, false, "Two instructions stand too close together",
     "The hardware does not keep this pair of instructions apart, and the code has fewer wait states between "
     "them than the target needs."},
    {Kind::kBarrierNotAwaited, false, "A barrier is signalled and not waited for",
     "On some path a wave signals a split barrier and goes on without the wait that belongs to it."},
    {Kind::kPendingAtEnd, false, "The wave ends with an operation in flight",
     "The wave ends before an operation that needs it has completed."},
    {Kind::kLdsRace, true, "Two LDS accesses race",
     "Two accesses touch the same bytes of LDS, one of them writes, and no wait and barrier order them."},
    {Kind::kLdsUninitialized, false, "LDS is read before anything has written it",
     "The kernel uses bytes of LDS that hold whatever an earlier workgroup left there."},
    {Kind::kOutOfBounds, false, "An access is out of bounds",
     "An instruction reads or writes outside every buffer, or outside the workgroup's LDS, scratch or "
     "registers."},
    {Kind::kGlobalRace, true, "Two accesses to global memory race",
     "Two waves touch the same bytes of global memory, one of them writes, and nothing orders them."},
    {Kind::kStaleHandoff, true, "A workgroup may not see what another handed to it",
     "A flag orders the two workgroups, but the data can stay in a cache that they do not share."},
    {Kind::kDeadlock, false, "A wave waits for ever",
     "A wave waits at a barrier that another never reaches, or polls a flag that nothing sets."},
    {Kind::kOutputUnwritten, false, "Part of the output is never written",
     "The launch ends with elements of an output buffer that no store has reached."},
    {Kind::kRegisterUninitialized, false, "A register is read before anything has written it",
     "The kernel uses a register that holds whatever an earlier wave left there."},
    {Kind::kScratchUninitialized, false, "Private memory is read before anything has written it",
     "The kernel uses a local variable that holds whatever an earlier wave left there."},
    {Kind::kScheduleDependent, true, "The output depends on the order in which waves run",
     "No two accesses race, but another schedule of the same launch leaves another output."},
    {Kind::kUseAfterFree, false, "Memory is used after it was freed",
     "A kernel, a copy or a second free touches a block that the program has freed."},
    {Kind::kGlobalUninitialized, false, "Device memory is read before anything has written it",
     "No copy, fill or kernel has written the bytes, and what the launch stores depends on them."},
    {Kind::kStreamRace, true, "Work on two streams races",
     "Two launches or copies touch the same bytes, one of them writes, and no event or wait orders them."},
    {Kind::kDivergentBarrier, false, "A barrier stands in a branch that only some threads take",
     "Some threads of a wave go round a barrier and carry on, so it does not order what they do."},
    {Kind::kTrap, false, "A kernel aborts", "An assertion fails, or a wave traps for another reason."},
});
static_assert(kTexts.size() == finding::kKinds.size());

const KindTexts* Find(const std::string& name) {
  const finding::KindInfo* kind = finding::FindKind(name);
  const auto* found =
      kind == nullptr ? kTexts.end() : std::ranges::find(kTexts, kind->kind, &KindTexts::kind);
  return found == kTexts.end() ? nullptr : found;
}

}  // namespace

std::string KindSummary(const std::string& kind) {
  return Find(kind) == nullptr ? kind : Find(kind)->summary;
}

std::string KindDescription(const std::string& kind) {
  return Find(kind) == nullptr ? kind : Find(kind)->description;
}

bool IsRace(const std::string& kind) { return Find(kind) != nullptr && Find(kind)->is_race; }

}  // namespace wavegate::report
