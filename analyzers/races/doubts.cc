#include "analyzers/races/doubts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace wavegate::races {
namespace {

using enum isa::AtomicOperation;

bool Counts(const isa::Instruction& instruction) {
  constexpr std::array kCounting = {kAdd, kSubtract, kSubtractFromData, kIncrement, kDecrement};
  return std::ranges::count(kCounting, instruction.operation->data.atomic) != 0;
}

}  // namespace

bool ChecksOldValue(const isa::Instruction& instruction) {
  const isa::AtomicOperation atomic = instruction.operation->data.atomic;
  return atomic == kCompareAndSwap || atomic == kMinimum || atomic == kMaximum;
}

void NameSchedule(const std::string& schedule, finding::Finding& finding) {
  if (schedule.empty()) return;
  absl::StrAppend(&finding.explanation, finding.explanation.empty() ? "" : " ", "Schedule: ", schedule, ".");
}

Doubt* Doubts::Find(const Key& key) {
  const auto found = doubts_.find(key);
  return found == doubts_.end() ? nullptr : &found->second;
}

void Doubts::Add(const Key& key, Doubt doubt) {
  facts_[key.read].is_doubted = true;
  doubt.schedule = schedule_;
  doubts_.try_emplace(key, std::move(doubt));
}

void Doubts::NoteWaiting(isa::InstructionIndex read, uint32_t memory, const emulator::Access& access) {
  has_polled_ = true;
  // A loop that reads its bound again and again goes on by itself in the end. One that waits does not.
  if (!access.ends_wait && !facts_[read].waits) return;
  facts_[read].waits = true;
  waits_.insert(read);
  emulator::ForEachLane(access.lanes, [&](int lane) {
    for (uint32_t byte = 0; byte < access.size; ++byte)
      flags_.insert(Word{memory, access.offsets[lane] + byte}.Key());
  });
}

void Doubts::NoteContended(isa::InstructionIndex atomic, const emulator::Access& access) {
  if (!facts_[atomic].is_contended) contended_.insert(atomic);
  facts_[atomic].is_contended = true;
  if (access.changes != access.lanes) facts_[atomic].has_failed = true;
}

void Doubts::NoteSignaller(const finding::WaveId& wave) {
  if (known_signallers_.emplace(wave.workgroup, wave.wave).second) signallers_.push_back(wave);
}

bool Doubts::IsFlag(const Key& key, const Doubt& doubt) const {
  const ReadFacts& facts = facts_[key.read];
  // The first look at a flag may stand ahead of the loop, where it never repeats.
  return facts.Decides() && (facts.waits || flags_.contains(doubt.word.Key()) || doubt.may_be_atomics);
}

const finding::Finding* Doubts::FindingOf(const Key& key, const Doubt& doubt) const {
  const ReadFacts& facts = facts_[key.read];
  if (facts.is_checked && doubt.write_is_coherent) return nullptr;
  switch (key.kind) {
    case Doubt::kRace:
      if (!IsFlag(key, doubt)) return &doubt.finding;
      if (doubt.poll_caches != 0 && (doubt.poll_caches & facts.stale_caches) == 0) return nullptr;
      return doubt.as_flag ? &*doubt.as_flag : nullptr;
    case Doubt::kLateData:
      return facts.steers || IsFlag(key, doubt) ? nullptr : &doubt.finding;
    case Doubt::kFlag:
      return facts.Decides() ? &doubt.finding : nullptr;
    case Doubt::kUnordered:
      return nullptr;
  }
  return nullptr;
}

bool Doubts::IsOpen(const Key& key, const Doubt& doubt) const {
  if (key.kind != Doubt::kRace || FindingOf(key, doubt) != &doubt.finding) return false;
  const ReadFacts& facts = facts_[key.read];
  if (ChecksOldValue(program_[key.write])) return true;
  // A pair that lacks only a step of its handoff has some other flag.
  if (doubt.finding.kind == finding::Kind::kStaleHandoff ||
      doubt.finding.severity != finding::Severity::kError)
    return false;
  return facts.Decides() || facts.waits || flags_.contains(doubt.word.Key());
}

std::vector<std::pair<Doubts::Key, finding::WaveId>> Doubts::Open() const {
  std::vector<std::pair<Key, finding::WaveId>> open;
  for (const auto& [key, doubt] : doubts_) {
    if (IsOpen(key, doubt)) open.emplace_back(key, doubt.writer);
  }
  return open;
}

bool Doubts::IsRetried(isa::InstructionIndex atomic) const {
  return program_[atomic].ComparesAndSwaps() && facts_[atomic].checks_a_read && !facts_[atomic].waits;
}

bool Doubts::LeavesOut(isa::InstructionIndex atomic) {
  if (follows_retried_swaps_ || !IsRetried(atomic)) return false;
  has_left_out_ = true;
  return true;
}

bool Doubts::NeedsSchedules() const {
  const auto picks_a_wave = [&](isa::InstructionIndex atomic) {
    const isa::Instruction& instruction = program_[atomic];
    if (instruction.ComparesAndSwaps()) return facts_[atomic].has_failed && !IsRetried(atomic);
    return facts_[atomic].Decides() || instruction.operation->data.atomic == kSwap;
  };
  return may_be_luck_ || std::ranges::any_of(contended_, picks_a_wave) ||
         std::ranges::any_of(doubts_, [&](const auto& entry) {
           const auto& [key, doubt] = entry;
           if (key.kind == Doubt::kUnordered) return !facts_[key.read].is_checked;
           return key.kind == Doubt::kRace && (IsOpen(key, doubt) || IsFlag(key, doubt));
         });
}

std::vector<isa::InstructionIndex> Doubts::Pauses() const {
  std::set<isa::InstructionIndex> pauses = waits_;
  for (const auto& [key, doubt] : doubts_) pauses.insert({key.read, key.write});
  for (isa::InstructionIndex at = 0; at < program_.size(); ++at) {
    const isa::Instruction& instruction = program_[at];
    const bool is_coherent = instruction.caches.bypasses != 0 || instruction.caches.has_workgroup_scope;
    if (instruction.memory == isa::MemoryAction::kAtomic ||
        (is_coherent && instruction.memory != isa::MemoryAction::kCacheControl))
      pauses.insert(at);
  }
  return {pauses.begin(), pauses.end()};
}

bool Doubts::AllowsAnyOrder() const {
  // Targets with no floating-point atomic of some type sum with a compare-and-swap.
  return has_float_atomics_ || std::ranges::any_of(contended_, [&](isa::InstructionIndex atomic) {
           return Counts(program_[atomic]) || IsRetried(atomic);
         });
}

const finding::Finding* Doubts::UnorderedData() const {
  for (const auto& [key, doubt] : doubts_) {
    const ReadFacts& facts = facts_[key.read];
    if (key.kind == Doubt::kUnordered && !facts.steers && !facts.waits && !facts.is_checked)
      return &doubt.finding;
  }
  return nullptr;
}

std::vector<bool> Doubts::BeyondBarriers(const std::vector<bool>& executed) const {
  if (has_order_in_lds_) return executed;
  std::vector<bool> judged;
  for (const auto& [key, doubt] : doubts_) {
    if (doubt.word.memory != Word::kLds || FindingOf(key, doubt) != nullptr) continue;
    judged.resize(executed.size());
    judged[key.read] = judged[key.write] = true;
  }
  return judged;
}

void Doubts::Settle(finding::FindingLog& log, const std::function<bool(const Key&)>& is_unsettled) const {
  for (const auto& [key, doubt] : doubts_) {
    const finding::Finding* stands = FindingOf(key, doubt);
    if (stands == nullptr || (IsOpen(key, doubt) && is_unsettled(key))) continue;
    finding::Finding found = *stands;
    NameSchedule(doubt.schedule, found);
    log.Add(std::move(found));
  }
}

}  // namespace wavegate::races
