#include "analyzers/races/order.h"

namespace wavegate::races {
namespace {

bool Grows(Clock& clock, const Clock& other) {
  const Clock before = clock;
  clock.Join(other);
  return !clock.IsSame(before);
}

Horizon HorizonAt(const Progress& progress, const Event& write, isa::InstructionIndex pc) {
  Horizon horizon{progress, {}, pc};
  horizon.issued[write.queue] = write.serial;
  return horizon;
}

}  // namespace

bool Knowledge::Join(const Knowledge& other) {
  bool grew = Grows(order, other.order);
  for (size_t cache = 0; cache < fresh.size(); ++cache)
    grew = Grows(fresh[cache], other.fresh[cache]) || grew;
  return grew;
}

Knowledge Release::InLds(const Event& write, isa::InstructionIndex pc) const {
  Horizon horizon = HorizonAt(progress, write, pc);
  for (const isa::Queue queue : {isa::kLdsQueue, isa::kFlatLdsQueue})
    horizon.completed[queue] = horizon.issued[queue];
  Knowledge knowledge = *known;
  knowledge.order.Raise(write.group, write.wave, horizon);
  return knowledge;
}

Clock Release::InGlobalMemory(const Event& write, isa::InstructionIndex pc) const {
  Horizon horizon = HorizonAt(progress, write, pc);
  horizon.released = horizon.issued;
  Clock clock = known->order;
  clock.Raise(write.group, write.wave, horizon);
  return clock;
}

WaveOrder::WaveOrder(GroupNumber group, uint32_t wave, bool units_differ,
                     std::shared_ptr<const Knowledge> known)
    : group_(group),
      wave_(static_cast<uint8_t>(wave)),
      units_differ_(units_differ),
      known_(std::move(known)) {}

const Clock& WaveOrder::FreshIn(isa::Cache cache) const {
  if (cache == isa::kUnitCache && units_differ_) return fresh_in_own_unit_;
  return known_->fresh[std::countr_zero<uint8_t>(cache)];
}

bool WaveOrder::StillHolds(const Release& release, isa::Queue queue) const {
  if (release.known != known_) return false;
  const Progress& then = release.progress;
  for (int other = 0; other < isa::kQueues; ++other) {
    if (other != queue && then.issued[other] != progress.issued[other]) return false;
    if ((other != queue || !IsLdsPipeline(queue)) && then.completed[other] != progress.completed[other])
      return false;
  }
  return true;
}

void WaveOrder::Acquire(const Knowledge& knowledge) {
  Knowledge joined = *known_;
  if (joined.Join(knowledge)) known_ = std::make_shared<Knowledge>(std::move(joined));
}

void WaveOrder::AcquireByBarrier(const Knowledge& knowledge) {
  Acquire(knowledge);
  by_barriers_.Join(knowledge.order);
}

// Compilers put the invalidate between the poll and the branch on it, so it covers what has only been seen.
void WaveOrder::Invalidate(uint8_t caches) {
  Clock now = known_->order;
  now.Join(seen_);
  now.Raise(group_, wave_, {progress});
  Knowledge shared;
  for (size_t cache = 0; cache < kCaches.size(); ++cache) {
    if ((caches & kCaches[cache]) == 0) continue;
    ++invalidates_[cache];
    (kCaches[cache] == isa::kUnitCache && units_differ_ ? fresh_in_own_unit_ : shared.fresh[cache]) = now;
  }
  Acquire(shared);
}

void GroupOrder::Start(GroupNumber group, size_t waves, bool units_differ) {
  waves_.clear();
  for (size_t wave = 0; wave < waves; ++wave) waves_.emplace_back(group, wave, units_differ, nothing_);
  signals_.assign(waves, {});
  completed_ = 0;
}

void GroupOrder::SignalsBarrier(const emulator::Wave& wave) {
  const WaveOrder& own = waves_[wave.index];
  Signal& signal = signals_[wave.index][wave.barriers_signalled % 2];
  signal.known = own.known_;
  static_cast<Progress&>(signal.horizon) = own.progress;
  signal.horizon.pc = wave.pc;
}

void GroupOrder::CompleteBarrier(const emulator::Workgroup& group, uint32_t number) {
  std::vector<Horizon> arrivals;
  arrivals.reserve(waves_.size());
  Knowledge joined;
  const Knowledge* previous = nullptr;
  for (const emulator::Wave& wave : group.waves) {
    const WaveOrder& other = waves_[wave.index];
    const Signal& signal = signals_[wave.index][number % 2];
    // A wave that ended in place of signalling has drained its counters.
    const bool has_ended = wave.barriers_signalled < number;
    if (has_ended) {
      arrivals.push_back({{other.progress.issued, other.progress.issued}, {}, wave.pc});
    } else {
      arrivals.push_back(signal.horizon);
    }
    const Knowledge* known = (has_ended ? other.known_ : signal.known).get();
    if (std::exchange(previous, known) != known) joined.Join(*known);
  }
  completed_ = number;
  arrivals_ = {waves_.front().group_, std::move(arrivals)};
  joined.order.Join(arrivals_);
  joined_ = std::make_shared<Knowledge>(std::move(joined));
}

void GroupOrder::PassesBarrier(const emulator::Wave& wave) {
  if (completed_ != wave.barriers_passed) CompleteBarrier(*wave.group, wave.barriers_passed);
  WaveOrder& own = waves_[wave.index];
  own.by_barriers_ = arrivals_;
  if (own.known_ == signals_[wave.index][wave.barriers_passed % 2].known) {
    own.known_ = joined_;
  } else {
    own.Acquire(*joined_);
  }
}

}  // namespace wavegate::races
