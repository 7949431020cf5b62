#include "analyzers/races/detector.h"

namespace wavegate::races {

using emulator::Access;
using emulator::Wave;

Detector::Detector(const emulator::Dispatch& dispatch, const RunOptions& options,
                   BufferShadow::FirstTouch first_touch)
    : program_(*dispatch.program),
      rules_(isa::RulesFor(program_.target)),
      options_(options),
      lds_flag_roles_(LdsFlagRoles(program_)),
      swap_feeders_(program_),
      log_(options.include_info),
      unwritten_{.zeroed = options.zero_unwritten_lds_for},
      global_(dispatch, options.threads, log_, swap_feeders_, std::move(first_touch)),
      traffic_(options.count_traffic ? program_.size() : 0) {}

void Detector::WorkgroupStarts(emulator::Workgroup& group) {
  if (group.slot == groups_.size()) {
    groups_.push_back(
        std::make_unique<GroupState>(GroupState{{group, log_, unwritten_, lds_flag_roles_, swap_feeders_}}));
    groups_.back()->waves.reserve(group.waves.size());
    while (groups_.back()->waves.size() < group.waves.size())
      groups_.back()->waves.push_back({.registers = {program_, log_}});
  }
  GroupState& state = *groups_[group.slot];
  state.lds.Start();
  const uint32_t in_history = global_.history().AddGroup(group.id);
  for (WaveState& wave : state.waves) {
    wave.progress = wave.without_back_pressure = {};
    wave.open.group = in_history;
    if (options_.worst_case_timing) wave.late = std::make_unique<LateResults>();
  }
}

void Detector::Wait(Wave& wave, WaveState& state, const isa::Instruction& instruction) {
  bool any_completed = false;
  if (instruction.is_wait) {
    any_completed = state.progress.Wait(rules_, instruction.wait);
    if (options_.include_info) state.without_back_pressure.Wait(rules_, instruction.wait);
  } else if (options_.rely_on_back_pressure && !instruction.tickets.empty()) {
    any_completed = state.progress.Wait(rules_, rules_.BackPressure(instruction.tickets));
  }
  if (!any_completed) return;
  global_.history().Complete(state.open, state.progress.completed);
  if (state.late != nullptr) state.late->Land(wave, state.progress.completed);
}

void Detector::Before(Wave& wave, const isa::Instruction& instruction) {
  WaveState& state = StateOf(wave);
  Wait(wave, state, instruction);
  state.registers.Check(wave, instruction, state.progress, state.without_back_pressure.completed);
  for (const isa::Ticket ticket : instruction.tickets)
    state.without_back_pressure.issued[ticket.queue] = ++state.progress.issued[ticket.queue];
  if (instruction.memory == isa::MemoryAction::kCacheControl)
    global_.ControlsCache(wave, state.open, state.progress);
  if (state.late != nullptr) state.late->RememberRegisters(wave, instruction);
  if (!traffic_.empty() && instruction.memory != isa::MemoryAction::kNone) ++traffic_[wave.pc].executions;
}

void Detector::After(Wave& wave, const isa::Instruction& instruction) {
  if (instruction.tickets.empty()) return;
  WaveState& state = StateOf(wave);
  if (state.late != nullptr) state.late->HoldRegisters(wave, instruction, state.progress, lanes_in_lds_);
  state.registers.Watch(wave, instruction, state.progress, lanes_in_lds_);
}

bool Detector::AccessesLds(Wave& wave, const Access& access) {
  const isa::Instruction& instruction = program_[wave.pc];
  const bool is_load_to_lds = instruction.memory == isa::MemoryAction::kLoadToLds;
  WaveState& state = StateOf(wave);
  groups_[wave.group->slot]->lds.Check(wave, instruction, state.progress, access);
  if (!traffic_.empty()) {
    if (!is_load_to_lds) traffic_[wave.pc].bytes += std::popcount(access.lanes) * access.size;
    traffic_[wave.pc].bank_conflicts += BankConflicts(program_.target, access);
  }
  if (state.late == nullptr || !is_load_to_lds) return true;
  state.late->HoldLdsWrite(wave, access, state.progress.issued[QueueFor(instruction, true)]);
  return false;
}

void Detector::AccessesBuffer(Wave& wave, const emulator::Buffer& buffer, const Access& access) {
  if (!traffic_.empty()) traffic_[wave.pc].bytes += std::popcount(access.lanes) * access.size;
  if (!buffer.writable) return;
  WaveState& state = StateOf(wave);
  global_.Check(wave, state.open, state.progress, buffer, access);
}

void Detector::SignalsBarrier(Wave& wave) {
  WaveState& state = StateOf(wave);
  groups_[wave.group->slot]->lds.SignalsBarrier(wave, state.progress);
  global_.history().SignalsBarrier(wave, state.open);
}

void Detector::PassesBarrier(Wave& wave) {
  groups_[wave.group->slot]->lds.PassesBarrier(wave);
  // The wait for a barrier also delivers the result of s_barrier_signal_isfirst.
  wave.watched.Remove(isa::kScc);
}

void Detector::WaveEnds(Wave& wave) {
  WaveState& state = StateOf(wave);
  global_.history().WaveEnds(wave, state.open);
  if (state.late != nullptr) state.late->Land(wave, state.progress.issued);
}

}  // namespace wavegate::races
