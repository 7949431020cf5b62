#include "analyzers/races/dependencies.h"

#include <algorithm>

#include "analyzers/emulator/core/machine.h"
#include "analyzers/races/register_checker.h"

namespace wavegate::races {
namespace {

using emulator::Access;
using emulator::LaneMask;
using emulator::Wave;
using isa::InstructionIndex;
using isa::RegisterAccess;

template <typename Reads>
void Unite(Reads& reads, const Reads& more) {
  if (reads == more) return;
  Reads both;
  std::ranges::set_union(reads, more, std::back_inserter(both));
  reads = std::move(both);
}

bool IsSent(const isa::Instruction& instruction, const RegisterAccess& access) {
  const int8_t data = instruction.memory_operands.data;
  if (data == isa::MemoryOperands::kAbsent) return false;
  return access.operand == data || (instruction.family == isa::Family::kLds && access.operand > data);
}

}  // namespace

void Dependencies::Sees(const Wave& wave, uint32_t memory, const Access& access, const Knowledge& knowledge) {
  order_->See(knowledge.order);
  Sighting& sighting = sightings_[wave.pc];
  sighting.knowledge.Join(knowledge);
  sighting.memory = memory;
  sighting.lanes = access.lanes;
  emulator::ForEachLane(access.lanes, [&](int lane) { sighting.offsets[lane] = access.offsets[lane]; });
  sighting.has_steered = false;
  has_seen_ = true;
}

void Dependencies::Acquire(InstructionIndex read) {
  order_->Acquire(std::exchange(sightings_.at(read).knowledge, {}));
}

// There is no more to learn from such values, so they are followed no further.
void Dependencies::Steer(const Reads& reads) {
  for (const InstructionIndex read : reads) {
    Acquire(read);
    sightings_.at(read).has_steered = true;
    doubts_->FactsOf(read).steers = true;
  }
  absl::erase_if(derived_, [&](auto& entry) {
    Reads& own = entry.second.reads;
    own.erase(std::ranges::remove_if(
                  own, [&](InstructionIndex read) { return std::ranges::binary_search(reads, read); })
                  .begin(),
              own.end());
    if (own.empty()) registers_.Remove(entry.first);
    return own.empty();
  });
}

void Dependencies::Write(const Wave& wave, const isa::Instruction& instruction, const Reads& reads) {
  for (const RegisterAccess& access : instruction.accesses) {
    if (access.mode == RegisterAccess::kRead || (reads.empty() && !registers_.Overlaps(access.reg))) continue;
    const LaneMask lanes = LanesTouched(wave, instruction, access);
    for (isa::Register reg = access.reg.first; reg < access.reg.end() && lanes != 0; ++reg) {
      Derived& derived = derived_[reg];
      if (access.halves == isa::kBothHalves) derived.lanes &= ~lanes;
      if (derived.lanes == 0) derived.reads.clear();
      if (!reads.empty()) derived.lanes |= lanes;
      Unite(derived.reads, reads);
      if (derived.lanes != 0) {
        registers_.Add(reg);
      } else {
        registers_.Remove(reg);
        derived_.erase(reg);
      }
    }
  }
}

void Dependencies::Before(const Wave& wave, const isa::Instruction& instruction) {
  Reads sources;
  for (const RegisterAccess& access : instruction.accesses) {
    if (access.mode != RegisterAccess::kRead) continue;
    registers_.ForEachIn(access.reg, [&](isa::Register reg) {
      const Derived& derived = derived_.at(reg);
      if ((derived.lanes & LanesTouched(wave, instruction, access)) != 0)
        Unite(IsSent(instruction, access) ? sent_ : sources, derived.reads);
    });
  }
  if (instruction.memory != isa::MemoryAction::kNone) {
    for (const InstructionIndex read : sources) Acquire(read);
    sources.clear();
  } else if (!sources.empty() &&
             (instruction.flow != isa::Flow::kNext || instruction.Writes({isa::kExec, 2}))) {
    Steer(sources);
    sources.clear();
  }
  Write(wave, instruction, sources);
}

void Dependencies::After(const Wave& wave, const isa::Instruction& instruction) {
  sent_.clear();
  if (std::exchange(has_seen_, false)) Write(wave, instruction, {wave.pc});
}

void Dependencies::NoteChecked(const Wave& wave, uint32_t memory, const Access& access) {
  if (access.action != Access::kAtomic || !ChecksOldValue(wave.group->machine->program()[wave.pc])) return;
  const int first = emulator::FirstLane(access.lanes);
  const auto note = [&](InstructionIndex read, const Sighting& sighting) {
    // The lanes may have shared one read.
    const int lane = emulator::HasLane(sighting.lanes, first) ? first : emulator::FirstLane(sighting.lanes);
    const isa::Instruction& source = wave.group->machine->program()[read];
    if (source.memory == isa::MemoryAction::kAtomic || sighting.memory != memory ||
        access.offsets[first] - sighting.offsets[lane] >= source.operation->data.bytes)
      return;
    doubts_->FactsOf(read).is_checked = true;
    doubts_->FactsOf(wave.pc).checks_a_read = true;
  };
  for (const InstructionIndex read : sent_) note(read, sightings_.at(read));
  for (const auto& [read, sighting] : sightings_) {
    if (sighting.has_steered) note(read, sighting);
  }
}

// The value is not followed through LDS, so the wave answers for whoever reads it there.
void Dependencies::AccessesLds(const Wave& wave, const Access& access) {
  NoteChecked(wave, Word::kLds, access);
  for (const InstructionIndex read : sent_) {
    Acquire(read);
    const bool is_ticket = wave.group->machine->program()[read].memory == isa::MemoryAction::kAtomic;
    if (is_ticket || sightings_.at(read).memory != Word::kLds) doubts_->FactsOf(read).is_passed_on = true;
  }
}

void Dependencies::AccessesScratch() {
  if (!sent_.empty()) Steer(sent_);
}

Clock Dependencies::AccessesBuffer(const Wave& wave, uint32_t memory, const Access& access) {
  NoteChecked(wave, memory, access);
  Clock carried;
  for (const InstructionIndex read : sent_) carried.Join(sightings_.at(read).knowledge.order);
  return carried;
}

}  // namespace wavegate::races
