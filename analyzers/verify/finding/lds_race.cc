#include "analyzers/verify/finding/lds_race.h"

#include <utility>

namespace wavegate::finding {

LdsAccess::Action LdsActionOf(const isa::Instruction& instruction) {
  if (instruction.memory == isa::MemoryAction::kAtomic) return LdsAccess::kAtomic;
  // An asynchronous store takes its data from LDS.
  const bool stores_from_lds =
      instruction.memory == isa::MemoryAction::kStore && instruction.event >= isa::Event::kAsyncLoad;
  return instruction.memory == isa::MemoryAction::kLoad || stores_from_lds ? LdsAccess::kRead
                                                                           : LdsAccess::kWrite;
}

Finding Describe(const LdsRace& race) {
  // With no barrier either could run first, so they are named in a fixed order: the write, or else the one at
  // the lower address.
  const bool swaps = race.relation == LdsRace::kNoBarrier &&
                     (race.earlier.action == LdsAccess::kRead ||
                      (race.later.action != LdsAccess::kRead && race.later.at < race.earlier.at));
  const LdsAccess& consumer = swaps ? race.earlier : race.later;
  Finding finding{.kind = Kind::kLdsRace,
                  .producer = (swaps ? race.later : race.earlier).at,
                  .consumer = consumer.at,
                  .consumer_writes = consumer.action != LdsAccess::kRead,
                  .space = Space::kLds,
                  .byte = race.byte,
                  .occurrence = race.occurrence};
  if (swaps && finding.occurrence) std::swap(finding.occurrence->producer, finding.occurrence->consumer);
  if (race.relation == LdsRace::kNoBarrier) {
    finding.explanation = "No barrier lies between them.";
  } else {
    finding.required_wait = race.wait;
  }
  if (race.relation == LdsRace::kPendingAtBarrier) {
    finding.wait_before = race.barrier;
    finding.explanation = "The earlier one was still pending when its wave reached the barrier between them.";
  }
  if (race.writes_same_value) {
    finding.severity = Severity::kWarning;
    finding.rule = "equal values";
    finding.explanation = "Both wrote the same value, which may be true only of this input.";
  }
  return finding;
}

}  // namespace wavegate::finding
