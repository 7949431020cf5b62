#include "analyzers/races/handoff.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace wavegate::races {
namespace {

using absl::StrCat;
using emulator::Access;
using finding::Kind;
using finding::Severity;

// Of several routes that each lack a step, the one that comes closest is the one that the author meant.
void KeepClosest(Fault& best, const Fault& fault) {
  if (fault.step > best.step) best = fault;
}

}  // namespace

uint8_t Handoffs::LeftStale(uint8_t caches, OperationId after, OperationId before) const {
  const std::vector<OperationId>& controls = history_.GroupOf(before).cache_controls;
  for (auto control = controls.rbegin(); control != controls.rend() && *control > after && caches != 0;
       ++control) {
    if (!history_.IssuesBefore(after, *control) || !history_.IssuesBefore(*control, before)) continue;
    const uint8_t out_of_reach = units_differ_ && !history_.SameWave(*control, before) ? kUnitCache : 0;
    caches &= ~(history_.CoherenceOf(*control).invalidates & ~out_of_reach);
  }
  return caches;
}

bool Handoffs::UseTwoCaches(OperationId a, OperationId b) const {
  return (history_[a].queue == isa::kScalarQueue) != (history_[b].queue == isa::kScalarQueue);
}

// Even within a wave, scalar and vector memory keep no order and meet only in L2.
std::optional<Fault> Handoffs::CheckBetweenCaches(OperationId store, OperationId read) const {
  if (history_[store].queue == isa::kScalarQueue) {
    if (const std::optional<Fault> fault = CheckRelease(store, read)) return fault;
  } else if (!history_.CompletesBefore(store, read)) {
    return Fault{Fault::kWait, read};
  }
  const uint8_t own_cache =
      history_.InstructionOf(read).caches.has_workgroup_scope ? 0 : kUnitCache | kScalarCache;
  const uint8_t stale = LeftStale(history_.CoherenceOf(read).cached_in & own_cache, store, read);
  if (stale == 0) return std::nullopt;
  return Fault{.step = Fault::kInvalidate, .caches = stale};
}

std::optional<Fault> Handoffs::CheckWithinGroup(OperationId earlier, OperationId later) const {
  if (earlier == later) return std::nullopt;
  if (!history_.IssuesBefore(earlier, later)) return Fault{Fault::kUnordered};
  if (history_[later].action == Access::kRead && UseTwoCaches(earlier, later))
    return CheckBetweenCaches(earlier, later);
  if (!units_differ_ || history_.SameWave(earlier, later)) return std::nullopt;
  if (!history_.CompletesBefore(earlier, later)) return Fault{Fault::kWait};
  if (history_[later].action != Access::kRead) return std::nullopt;
  const uint8_t cached = history_.InstructionOf(later).caches.has_workgroup_scope
                             ? 0
                             : history_.CoherenceOf(later).cached_in & kUnitCache;
  if (LeftStale(cached, earlier, later) == 0) return std::nullopt;
  return Fault{.step = Fault::kInvalidate, .caches = kUnitCache};
}

std::optional<Fault> Handoffs::CheckRelease(OperationId data, OperationId flag) const {
  if (data == flag) return std::nullopt;
  if (!history_.IssuesBefore(data, flag))
    return Fault{history_.SameWave(data, flag) ? Fault::kUnordered : Fault::kBarrierBeforeFlag, flag};
  if (!history_.CompletesBefore(data, flag)) return Fault{Fault::kWait, flag};
  const uint8_t dirty = history_[data].action == Access::kRead ? 0 : history_.CoherenceOf(data).cached_in;
  const auto writes_back = [&](OperationId control) {
    const bool follows =
        history_.SameWave(data, control) ? data < control : history_.CompletesBefore(data, control);
    return (history_.CoherenceOf(control).writes_back & dirty) == dirty && follows &&
           history_.CompletesBefore(control, flag);
  };
  if (dirty == 0 || std::ranges::any_of(history_.GroupOf(data).cache_controls, writes_back))
    return std::nullopt;
  return Fault{Fault::kWriteBack, flag, dirty};
}

// Searches back from an acquisition, through any workgroups that passed the flag on, for a release of
// `earlier`.
std::optional<Fault> Handoffs::CheckRoutes(OperationId earlier, const Acquisition& last) const {
  Fault best{Fault::kUnordered};
  std::vector<OperationId> flags;
  absl::flat_hash_set<OperationId> seen;
  const auto add_flags = [&](const Acquisition& acquisition) {
    if (acquisition.store != 0 && seen.insert(acquisition.store).second) flags.push_back(acquisition.store);
    for (ListId id = acquisition.atomics; id != 0 && seen.insert(history_.list(id).operation).second;
         id = history_.list(id).rest) {
      flags.push_back(history_.list(id).operation);
    }
  };
  add_flags(last);
  for (size_t next = 0; next < flags.size();) {
    const OperationId flag = flags[next++];
    if (history_.SameGroup(earlier, flag)) {
      const std::optional<Fault> fault = CheckRelease(earlier, flag);
      if (!fault) return std::nullopt;
      KeepClosest(best, *fault);
    }
    for (const Acquisition& before : history_.GroupOf(flag).acquisitions) {
      if (history_.IssuesBefore(before.read, flag)) add_flags(before);
    }
  }
  return best;
}

std::optional<Fault> Handoffs::Check(OperationId earlier, OperationId later) const {
  if (history_.SameGroup(earlier, later)) return CheckWithinGroup(earlier, later);
  Fault best{Fault::kUnordered};
  const std::vector<Acquisition>& acquisitions = history_.GroupOf(later).acquisitions;
  for (auto acquisition = acquisitions.rbegin();
       acquisition != acquisitions.rend() && acquisition->read > earlier; ++acquisition) {
    std::optional<Fault> fault = CheckRoutes(earlier, *acquisition);
    if (!history_.IssuesBefore(acquisition->read, later)) {
      if (!fault || fault->step != Fault::kUnordered) KeepClosest(best, {Fault::kBarrierAfterPoll});
      continue;
    }
    if (!fault && !history_.CompletesBefore(acquisition->read, later))
      fault = {Fault::kWaitForPoll, acquisition->read};
    if (!fault && history_[later].action == Access::kRead) {
      const uint8_t stale = LeftStale(history_.CoherenceOf(later).cached_in, acquisition->read, later);
      if (stale != 0) fault = {.step = Fault::kInvalidate, .caches = stale};
    }
    if (!fault) return std::nullopt;
    KeepClosest(best, *fault);
  }
  // The reader went ahead of its own workgroup's poll, and of the store.
  if (best.step == Fault::kUnordered && history_[earlier].action == Access::kRead &&
      history_.GroupOf(earlier).has_polled)
    best.step = Fault::kBarrierAfterPoll;
  return best;
}

std::optional<Fault> Handoffs::CheckFlag(OperationId store, OperationId read) const {
  const Coherence& stored = history_.CoherenceOf(store);
  const auto writes_back = [&](OperationId control) {
    return history_.IssuesBefore(store, control) &&
           (history_.CoherenceOf(control).writes_back & stored.cached_in) != 0;
  };
  if (!stored.signals && std::ranges::none_of(history_.GroupOf(store).cache_controls, writes_back))
    return Fault{Fault::kFlagScope};
  const Coherence& polled = history_.CoherenceOf(read);
  if (const uint8_t stale = polled.cached_in & ~polled.loop_invalidates; stale != 0)
    return Fault{.step = Fault::kPollScope, .caches = stale};
  const auto is_scalar = [&](OperationId id) { return history_[id].queue == isa::kScalarQueue; };
  if (HasSeveralL2s(history_.program().target) && (is_scalar(store) || is_scalar(read)))
    return Fault{Fault::kScalarFlag};
  return std::nullopt;
}

finding::Finding Handoffs::Describe(const Fault& fault, OperationId earlier, OperationId later) const {
  const isa::Target& target = history_.program().target;
  // With nothing between them either could have run first, so the write, or the lower address, is named
  // first.
  const bool reads = history_[later].action == Access::kRead;
  if (fault.step <= Fault::kBarrierAfterPoll &&
      (history_[earlier].action == Access::kRead || (!reads && history_[later].pc < history_[earlier].pc)))
    std::swap(earlier, later);
  const Operation& first = history_[earlier];
  finding::Finding found{.kind = fault.step <= Fault::kWait ? Kind::kGlobalRace : Kind::kStaleHandoff,
                         .producer = first.pc,
                         .consumer = history_[later].pc,
                         .consumer_writes = history_[later].action != Access::kRead,
                         .space = finding::Space::kGlobal,
                         .occurrence = {{history_.WaveOf(later), history_.WaveOf(earlier)}}};
  found.explains_fix = fault.step != Fault::kUnordered && fault.step != Fault::kScalarFlag;
  if (fault.step == Fault::kWait) {
    found.required_wait.Require(isa::RulesFor(target).queues[first.queue].counter, 0);
    found.wait_before = fault.flag != 0 && history_.SameWave(earlier, fault.flag) ? history_[fault.flag].pc
                                                                                  : first.next_barrier;
  }
  if (fault.step == Fault::kWaitForPoll) {
    const Operation& poll = history_[fault.flag];
    found.required_wait.Require(isa::RulesFor(target).queues[poll.queue].counter, 0);
    if (!history_.SameWave(fault.flag, later)) found.wait_before = poll.next_barrier;
  }
  if (fault.step == Fault::kInvalidate || fault.step == Fault::kPollScope)
    found.required_instruction = InvalidateText(target, fault.caches);
  // TensileLite ships gfx942 kernels that read partials with plain loads, and no failure is known.
  const bool disputed = fault.step == Fault::kInvalidate && target.generation() == isa::Generation::kGfx942 &&
                        !history_.SameGroup(earlier, later);
  if (disputed || fault.step == Fault::kScalarFlag) found.severity = Severity::kWarning;
  return found;
}

std::string Handoffs::Explain(const Fault& fault, OperationId earlier, OperationId later) const {
  const isa::Target& target = history_.program().target;
  const bool same_group = history_.SameGroup(earlier, later);
  const auto scope = [&](OperationId id) { return DeviceScopeText(target, history_.InstructionOf(id)); };
  const std::string invalidate = absl::StrReplaceAll(InvalidateText(target, fault.caches), {{"\n", " and "}});
  if (same_group && fault.step >= Fault::kWait && history_[later].action == Access::kRead &&
      UseTwoCaches(earlier, later)) {
    return StrCat(
        "Missing step: scalar and vector memory go through different caches, so the store must ",
        fault.step == Fault::kWait
            ? "complete first."
            : StrCat("be followed by ",
                     fault.step == Fault::kWriteBack ? isa::WriteBackText(fault.caches) : invalidate, "."));
  }
  switch (fault.step) {
    case Fault::kUnordered:
      return same_group ? "They are in different waves of one workgroup, and no barrier lies between them."
                        : "They are in different workgroups, and no flag or atomic lies between them.";
    case Fault::kBarrierAfterPoll:
      return "Missing step: the consuming wave neither polls the flag nor passes a barrier after the wave "
             "that does.";
    case Fault::kBarrierBeforeFlag:
      return "Missing step: a barrier between this wave's access and the store of the flag by another wave.";
    case Fault::kWaitForPoll:
      return "Missing step: the read of the flag must complete first, or this access may overtake it.";
    case Fault::kWait:
      return same_group ? "Missing step: the earlier access must complete before the barrier, since the two "
                          "waves may be on different compute units."
                        : "Missing step: each producing wave must wait for its accesses to complete before "
                          "the flag is set.";
    case Fault::kWriteBack:
      return StrCat(
          "Missing step: the data must reach the device's coherence point before the flag is set. Store it "
          "with ",
          scope(earlier), ", or follow it with ", isa::WriteBackText(fault.caches), " and wait for that.");
    case Fault::kInvalidate:
      if (same_group)
        return StrCat(
            "Missing step: the two waves may be on different compute units, so the barrier must be followed "
            "by ",
            invalidate, ".");
      return StrCat("Missing step: a cache may hold stale data. Load it with ", scope(later),
                    ", or follow the poll with ", invalidate, ".");
    case Fault::kFlagScope:
      return StrCat("Missing step: the flag must be stored with ", scope(earlier),
                    ", or it may stay in a cache.");
    case Fault::kPollScope:
      return StrCat(
          "Missing step: each poll must bypass stale caches, or it may spin for ever. Load the flag with ",
          scope(later), ", or put ", invalidate, " inside the loop.");
    case Fault::kScalarFlag:
      return "The flag goes through scalar memory, which is outside the memory model, on a device with "
             "several L2 caches.";
  }
  return "";
}

}  // namespace wavegate::races
