#include "analyzers/static/waits/load_tracker.h"

#include <algorithm>
#include <array>
#include <bit>

#include "analyzers/static/paths/facts.h"
#include "analyzers/static/waits/aging.h"

namespace wavegate::waits {
namespace {

using finding::Finding;
using finding::Kind;
using finding::Severity;
using isa::Instruction;
using isa::RegisterAccess;
using isa::RegisterRange;

constexpr uint8_t kComplete = 127;
constexpr int kWidestLoad = 32;

uint32_t MaskOf(RegisterRange range, isa::Register origin) {
  const int low = std::clamp(range.first - origin, 0, kWidestLoad);
  const int high = std::clamp(range.end() - origin, 0, kWidestLoad);
  return static_cast<uint32_t>((uint64_t{1} << high) - (uint64_t{1} << low));
}

bool WritesExec(const RegisterAccess& access) {
  return access.mode != RegisterAccess::kRead && access.reg.Overlaps({isa::kExec, 2});
}

paths::ValueSet PossibleIndices(const paths::Place& place) {
  if (place.facts == nullptr) return paths::ValueSet::Everything(1);
  paths::ValueSet m0 = place.facts->scalars.ValuesOf({isa::kM0, 1});
  if (place.instruction.indexed_slots != 0) return m0;
  return paths::Image({.primitive = cfg::Primitive::kAnd}, m0, paths::ValueSet::Of(0xff));
}

bool TouchesOnlyOtherLanes(const Instruction& producer, const paths::Place& place, RegisterRange touched) {
  const Instruction& consumer = place.instruction;
  // A lane instruction picks its lane whatever EXEC says, and a transposing load fills every lane.
  const bool ignores_exec = consumer.crosses_lanes || Is(consumer, isa::kIgnoresExec) ||
                            producer.operation->data.transposed_bits != 0;
  return place.facts != nullptr && isa::IsVector(touched.first) && !ignores_exec &&
         place.facts->ActiveLanesDidNotIssue();
}

}  // namespace

struct LoadTracker::Load {
  struct Progress {
    uint8_t age : 7 = kComplete;
    // No wait has completed it, but back-pressure has.
    uint8_t was_pushed_out : 1 = 0;
  };

  // A bit for each register, from `first` on, that nothing on this path has touched yet.
  uint32_t untouched;
  isa::Register first : 15;
  // The lanes of a later instruction may not be those that it fills.
  isa::Register exec_changed : 1;
  // One for each of the producer's tickets.
  std::array<Progress, 2> tickets;

  bool IsComplete() const { return tickets[0].age == kComplete && tickets[1].age == kComplete; }
};

bool LoadTracker::Issues(const paths::Place& place) const {
  const RegisterAccess* result = LateResult(place.instruction);
  if (result == nullptr) return false;
  const auto found = suspects_.find(place.mode.Registers(*result).first);
  return found != suspects_.end() && found->second.Contains(place.index);
}

uint64_t LoadTracker::Start(const paths::Place& issue) const {
  const RegisterRange registers = issue.mode.Registers(*LateResult(issue.instruction));
  Load load{MaskOf(registers, registers.first), registers.first};
  for (size_t i = 0; i < issue.instruction.tickets.size(); ++i) load.tickets[i].age = 0;
  return std::bit_cast<uint64_t>(load);
}

bool LoadTracker::PassesBy(const Instruction& producer, Load load, const paths::Place& place) {
  const Instruction& instruction = place.instruction;
  if (instruction.is_wait || !instruction.tickets.empty() || EndsBarrier(producer, instruction) ||
      (instruction.indexed_slots | place.mode.indexed_slots) != 0 || load.IsComplete())
    return false;
  const RegisterRange destination{load.first, static_cast<uint16_t>(std::bit_width(load.untouched))};
  return std::ranges::none_of(instruction.accesses, [&](const RegisterAccess& access) {
    return WritesExec(access) || place.mode.Registers(access).Overlaps(destination);
  });
}

bool LoadTracker::Step(const Instruction& producer, uint64_t& state, const paths::Place& place,
                       paths::Seen& seen) const {
  const Instruction& instruction = place.instruction;
  if (PassesBy(producer, std::bit_cast<Load>(state), place)) return true;
  auto load = std::bit_cast<Load>(state);
  if (instruction.is_wait || !instruction.tickets.empty()) Retire(producer, instruction, load);
  if (load.IsComplete() || EndsBarrier(producer, instruction)) return false;

  uint32_t settled = 0;
  const RegisterRange destination{load.first, static_cast<uint16_t>(std::bit_width(load.untouched))};
  const bool is_indexed = (instruction.indexed_slots | place.mode.indexed_slots) != 0;
  for (const RegisterAccess& access : instruction.accesses) {
    if (WritesExec(access)) load.exec_changed = 1;
    if (is_indexed || place.mode.Registers(access).Overlaps(destination)) {
      settled |= Check(producer, load, place, access, seen);
    }
  }
  // An instruction that both reads and writes the register is one mistake.
  if (seen.findings.size() > 1) {
    seen.findings = {*std::ranges::max_element(seen.findings, {}, &Finding::severity)};
  }
  load.untouched &= ~settled;

  for (size_t i = 0; i < producer.tickets.size() && !instruction.tickets.empty(); ++i) {
    Load::Progress& ticket = load.tickets[i];
    if (ticket.age != kComplete)
      ticket.age = AgeAfter(rules_, instruction, producer.tickets[i].queue, ticket.age);
  }
  state = std::bit_cast<uint64_t>(load);
  return load.untouched != 0;
}

void LoadTracker::Retire(const Instruction& producer, const Instruction& instruction, Load& load) const {
  for (size_t i = 0; i < producer.tickets.size(); ++i) {
    const isa::Queue queue = producer.tickets[i].queue;
    Load::Progress& ticket = load.tickets[i];
    if (ticket.age == kComplete) continue;
    if (options_.rely_on_back_pressure &&
        rules_.Completes(rules_.BackPressure(instruction.tickets), queue, ticket.age)) {
      ticket.was_pushed_out = 1;
    }
    if (rules_.Completes(instruction.wait, queue, ticket.age) ||
        (ticket.was_pushed_out != 0 && !options_.include_info)) {
      ticket = {};
    }
  }
}

uint32_t LoadTracker::Check(const Instruction& producer, const Load& load, const paths::Place& place,
                            const RegisterAccess& access, paths::Seen& seen) const {
  RegisterRange touched = place.mode.Registers(access);
  bool is_certain = true;
  if (place.mode.IsIndexed(place.instruction, access)) {
    const paths::ValueSet indices = PossibleIndices(place);
    if (indices.empty()) return 0;
    touched = IndexedRegisters(touched, indices.min(), indices.max());
    is_certain = indices.Single().has_value();
  }
  const uint32_t hit = MaskOf(touched, load.first) & load.untouched;
  if (hit == 0) return 0;
  if (!is_certain) {
    seen.gaps.push_back(
        {finding::Cause::kUnknownIndex,
         "the register index is not known, and may select the destination of the pending " + producer.text});
    return 0;
  }

  const isa::Halves halves = LateResult(producer)->halves;
  const bool other_half = (access.halves & halves) == 0;
  // The load writes the other half back as it found it, so only a write to that half can be lost.
  if (other_half && (!rules_.partial_registers_are_unsafe || access.mode != RegisterAccess::kWrite)) return 0;
  const bool other_lanes = TouchesOnlyOtherLanes(producer, place, touched);
  if (other_lanes && !rules_.partial_registers_are_unsafe) return 0;

  Finding finding = Describe(producer, load, place.instruction, access);
  const int lowest = std::countr_zero(hit);
  finding.registers = {static_cast<isa::Register>(load.first + lowest),
                       static_cast<uint16_t>(std::bit_width(hit) - lowest)};
  if ((other_half || other_lanes) && finding.severity == Severity::kError) {
    finding.kind = Kind::kPartialRegister;
    finding.severity = Severity::kWarning;
    finding.rule = other_half ? "halves" : "lanes";
    finding.explanation =
        other_half ? "A D16 load writes the whole register back, and can undo a write to the other half."
                   : "The load fills other lanes, but from gfx11 on it can still disturb these.";
  }
  const bool is_worth_reporting =
      finding.required_wait.Any() && (finding.severity != Severity::kInfo || options_.include_info);
  // A younger load that lands in order takes over only the halves and lanes that it writes.
  const bool takes_over = (halves & ~access.halves) == 0 &&
                          (load.exec_changed == 0 || access.mode != RegisterAccess::kLateResult);
  const bool is_settled = !other_half && !other_lanes && (takes_over || finding.severity == Severity::kError);
  if (is_worth_reporting) seen.findings.push_back(std::move(finding));
  return is_settled ? hit : 0;
}

Finding LoadTracker::Describe(const Instruction& producer, const Load& load, const Instruction& consumer,
                              const RegisterAccess& access) const {
  const bool writes = access.mode != RegisterAccess::kRead;
  Finding finding{.kind = writes ? Kind::kWriteBeforeWait : Kind::kReadBeforeWait,
                  .severity = Severity::kInfo,
                  .consumer_writes = writes};
  bool relies_on_pressure = false;
  for (size_t i = 0; i < producer.tickets.size(); ++i) {
    const isa::Queue queue = producer.tickets[i].queue;
    const Load::Progress ticket = load.tickets[i];
    const bool in_order = access.mode == RegisterAccess::kLateResult && LandsInOrder(rules_, consumer, queue);
    if (ticket.age == kComplete || (in_order && (queue != isa::kLdsQueue || ticket.was_pushed_out != 0)))
      continue;
    finding.required_wait.Require(rules_.queues[queue].counter, rules_.WaitFor(queue, ticket.age));
    relies_on_pressure |= ticket.was_pushed_out != 0;
    if (!in_order && ticket.was_pushed_out == 0) finding.severity = Severity::kError;
  }
  if (finding.severity == Severity::kError) return finding;
  if (relies_on_pressure) {
    finding.kind = Kind::kBackPressure;
    finding.explanation = "No wait covers the load. It is complete only because its counter filled up.";
  } else {
    finding.explanation = "LDS results return in order, so this is safe, although LLVM would wait here.";
  }
  return finding;
}

}  // namespace wavegate::waits
