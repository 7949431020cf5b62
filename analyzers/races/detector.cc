#include "analyzers/races/detector.h"

#include "analyzers/isa/hidden_arguments.h"

namespace wavegate::races {

using emulator::Access;
using emulator::CountingBarrier;
using emulator::Wave;

Detector::Detector(const emulator::Dispatch& dispatch, const RunOptions& options, bool has_twins,
                   Doubts& doubts, BufferShadow::FirstTouch first_touch)
    : program_(*dispatch.program),
      rules_(isa::RulesFor(program_.target)),
      options_(options),
      units_differ_(dispatch.descriptor.wgp_mode || dispatch.descriptor.tg_split),
      has_twins_(has_twins),
      doubts_(doubts),
      log_(options.include_info),
      global_(program_, units_differ_, options, log_, doubts, std::move(first_touch)),
      traffic_(options.count_traffic ? program_.size() : 0) {}

void Detector::WorkgroupStarts(emulator::Workgroup& group) {
  if (group.slot == groups_.size()) {
    groups_.push_back(std::make_unique<GroupState>(LdsChecker(group, log_, doubts_), Twins(unwritten_uses_)));
    groups_.back()->waves.reserve(group.waves.size());
    while (groups_.back()->waves.size() < group.waves.size())
      groups_.back()->waves.push_back({.registers = {program_, log_}});
  }
  GroupState& state = *groups_[group.slot];
  state.lds.Start();
  state.barriers.Clear();
  state.end_of_grid_sync = 0;
  if (options_.is_compiled) state.language.emplace(group, log_);
  state.order.Start(global_.history().AddGroup(group), group.waves.size(), units_differ_);
  if (has_twins_)
    state.twins.Start(group, [&lds = state.lds](uint32_t byte) { return lds.IsUnwritten(byte); });
  for (Wave& wave : group.waves) {
    WaveState& own = state.waves[wave.index];
    own.registers.Start();
    own.without_back_pressure = {};
    own.clean_caches = 0;
    own.dependencies.emplace(state.order[wave.index], doubts_);
    if (options_.worst_case_timing) own.late = std::make_unique<LateResults>();
    if (!has_twins_) wave.traced = wave.unset = {};
  }
}

bool Detector::IsCounterFull(const Progress& progress, QueueSet busy,
                             const isa::Instruction& instruction) const {
  for (const isa::Ticket ticket : instruction.tickets) {
    const isa::Counter counter = rules_.queues[ticket.queue].counter;
    for (QueueSet queues = busy; queues != 0; queues &= queues - 1) {
      const int queue = std::countr_zero(queues);
      if (rules_.queues[queue].counter == counter &&
          progress.issued[queue] - progress.completed[queue] + ticket.units > rules_.counters[counter].limit)
        return true;
    }
  }
  return false;
}

void Detector::Wait(Wave& wave, WaveState& state, Progress& progress, const isa::Instruction& instruction) {
  const isa::Wait wait = instruction.is_wait ? instruction.wait : rules_.BackPressure(instruction.tickets);
  const bool any_completed = progress.Wait(rules_, wait, wave.busy_queues);
  if (options_.include_info && instruction.is_wait) {
    state.without_back_pressure.Wait(rules_, wait, wave.busy_queues);
  } else if (!any_completed) {
    return;
  }
  state.registers.Retire(wave, progress, state.without_back_pressure.completed, wave.busy_queues);
  if (any_completed && state.late != nullptr) state.late->Land(wave, progress.completed);
  const Progress& slowest = options_.include_info ? state.without_back_pressure : progress;
  wave.busy_queues = slowest.Busy(wave.busy_queues);
}

void Detector::Before(Wave& wave, const emulator::Op& op, bool traced) {
  const isa::Instruction& instruction = *op.instruction;
  GroupState& group = GroupOf(wave);
  WaveState& state = group.waves[wave.index];
  WaveOrder& order = group.order[wave.index];
  if (instruction.is_wait ||
      (options_.rely_on_back_pressure && IsCounterFull(order.progress, wave.busy_queues, instruction)))
    Wait(wave, state, order.progress, instruction);
  if (op.is_wide || op.touched.Meets(wave.watched))
    state.registers.Check(wave, instruction, order.progress, state.without_back_pressure.completed);
  for (const isa::Ticket ticket : instruction.tickets) {
    state.without_back_pressure.issued[ticket.queue] = ++order.progress.issued[ticket.queue];
    wave.busy_queues |= 1U << ticket.queue;
  }
  if (instruction.caches.invalidates != 0) order.Invalidate(instruction.caches.invalidates);
  state.clean_caches |= instruction.caches.invalidates;
  if (instruction.caches.writes_back != 0) global_.history().AddWriteBack(instruction, order);
  if (has_twins_) group.twins.Before(wave, op, traced);
  if (traced && !state.dependencies->IsIdle()) state.dependencies->Before(wave, instruction);
  if (state.late != nullptr) state.late->RememberRegisters(wave, instruction);
  if (!traffic_.empty() && instruction.memory != isa::MemoryAction::kNone) ++traffic_[wave.pc].executions;
}

void Detector::After(Wave& wave, const isa::Instruction& instruction) {
  if (instruction.tickets.empty() && !has_dependencies_) return;
  GroupState& group = GroupOf(wave);
  WaveState& state = group.waves[wave.index];
  if (!state.dependencies->IsIdle()) {
    has_dependencies_ = true;
    state.dependencies->After(wave, instruction);
    if (!has_twins_) wave.traced = {};
    wave.traced.Add(state.dependencies->registers());
  }
  if (instruction.tickets.empty()) return;
  const Progress& progress = group.order[wave.index].progress;
  if (state.late != nullptr) state.late->HoldRegisters(wave, instruction, progress, lanes_in_lds_);
  state.registers.Watch(wave, instruction, progress, lanes_in_lds_);
}

void Detector::NoteAtomic(const Wave& wave) {
  using enum isa::ElementType;
  const isa::DataForm& form = program_[wave.pc].operation->data;
  const isa::ElementType type = form.atomic_type;
  if (form.atomic == isa::AtomicOperation::kAdd &&
      (type == kF16 || type == kBf16 || type == kF32 || type == kF64))
    doubts_.NoteFloatAtomic();
}

bool Detector::AccessesLds(Wave& wave, const Access& access) {
  const isa::Instruction& instruction = program_[wave.pc];
  const bool is_load_to_lds =
      instruction.memory == isa::MemoryAction::kLoadToLds && access.action == Access::kWrite;
  GroupState& group = GroupOf(wave);
  WaveState& state = group.waves[wave.index];
  const WaveOrder& order = group.order[wave.index];
  if (group.language) group.language->AccessesLds(wave, access);
  const bool reads_unwritten = group.lds.Check(wave, order, *state.dependencies, access);
  if (!group.barriers.empty() && access.action == Access::kRead)
    group.barriers.NoteLdsRead(wave, access, *state.dependencies);
  if (has_twins_) group.twins.AccessesLds(wave, access, reads_unwritten);
  if (access.action == Access::kAtomic) NoteAtomic(wave);
  if (!traffic_.empty()) {
    if (!is_load_to_lds) traffic_[wave.pc].bytes += std::popcount(access.lanes) * access.size;
    traffic_[wave.pc].bank_conflicts += BankConflicts(program_.target, access);
  }
  if (state.late == nullptr || !is_load_to_lds) return true;
  state.late->HoldLdsWrite(wave, access, order.Latest(QueueFor(instruction, true)));
  return false;
}

bool Detector::AccessesBuffer(Wave& wave, const emulator::Buffer& buffer, const Access& access) {
  if (!traffic_.empty()) traffic_[wave.pc].bytes += std::popcount(access.lanes) * access.size;
  if (!buffer.writable) return true;
  if (access.action == Access::kAtomic) NoteAtomic(wave);
  if (access.action != Access::kRead) {
    written_.resize(std::max(written_.size(), buffer.index + 1));
    written_[buffer.index] = true;
  }
  GroupState& group = GroupOf(wave);
  if (buffer.address == isa::kGridStateAddress) {
    group.end_of_grid_sync = wave.barriers_passed + 1;
  } else if (access.action == Access::kRead) {
    group.waves[wave.index].clean_caches = 0;
  }
  if (group.language) group.language->AccessesBuffer(wave, access);
  if (buffer.written != nullptr && access.action != Access::kWrite && has_twins_)
    NoteUnwrittenRead(wave, buffer, access, global_, unwritten_reads_);
  global_.Check(wave, group.order, *group.waves[wave.index].dependencies, buffer, access);
  return true;
}

void Detector::AccessesScratch(Wave& wave, const Access& access) {
  GroupState& group = GroupOf(wave);
  group.waves[wave.index].dependencies->AccessesScratch();
  if (has_twins_) group.twins.AccessesScratch(wave, access);
}

void Detector::SignalsBarrier(Wave& wave) {
  GroupState& group = GroupOf(wave);
  group.order.SignalsBarrier(wave);
  if (group.language) group.language->SignalsBarrier(wave);
}

// It orders workgroups as a flag in memory does, and leaves the caches to the code around it.
void Detector::ReachesGridBarrier(Wave& wave, bool is_last) {
  const WaveOrder& order = GroupOf(wave).order[wave.index];
  grid_arrivals_.Join(order.MakeRelease().InGlobalMemory(order.Latest(isa::kLdsQueue), wave.pc));
  if (is_last) grid_release_ = grid_arrivals_;
}

void Detector::PassesGridBarrier(Wave& wave) {
  GroupState& group = GroupOf(wave);
  group.order[wave.index].Acquire({grid_release_});
  group.end_of_grid_sync = wave.barriers_passed + 1;
}

void Detector::PassesBarrier(Wave& wave) {
  GroupState& group = GroupOf(wave);
  group.order.PassesBarrier(wave);
  // grid.sync() invalidates ahead of its wait. That does as well as after it, since every wave of the grid
  // has done so and none has read since.
  if (wave.barriers_passed == group.end_of_grid_sync)
    group.order[wave.index].Invalidate(group.waves[wave.index].clean_caches);
  group.lds.PassesBarrier(wave, group.order[wave.index]);
  // The wait for a barrier also delivers the result of s_barrier_signal_isfirst.
  wave.watched.Remove(isa::kScc);
}

BarrierPhases& Detector::PhasesOf(const emulator::Workgroup& group, CountingBarrier barrier) {
  return barrier.kind == CountingBarrier::kCluster ? cluster_barriers_ : groups_[group.slot]->barriers;
}

void Detector::Arrives(Wave& wave, CountingBarrier barrier) {
  GroupState& group = GroupOf(wave);
  const WaveOrder& order = group.order[wave.index];
  PhasesOf(*wave.group, barrier).Arrive(wave, order, barrier);
  LateResults* late = group.waves[wave.index].late.get();
  if (late == nullptr || barrier.kind != CountingBarrier::kInLds) return;
  // An arrival vouches for the transfers ahead of it, but not for a result in a register.
  PerQueue landed{};
  if (const isa::Queue queue = QueueFor(program_[wave.pc], true); !IsLdsPipeline(queue))
    landed[queue] = order.progress.issued[queue];
  late->Land(wave, landed);
}

void Detector::Completes(emulator::Workgroup& group, CountingBarrier barrier) {
  PhasesOf(group, barrier).Complete(barrier);
}

void Detector::Passes(Wave& wave, CountingBarrier barrier) {
  PhasesOf(*wave.group, barrier).Pass(GroupOf(wave).order[wave.index], barrier);
}

void Detector::WaveEnds(Wave& wave) {
  GroupState& group = GroupOf(wave);
  if (LateResults* late = group.waves[wave.index].late.get())
    late->Land(wave, group.order[wave.index].progress.issued);
}

}  // namespace wavegate::races
