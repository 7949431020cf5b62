#include "analyzers/races/lds_checker.h"

#include <cstring>

#include "analyzers/emulator/core/machine.h"
#include "analyzers/verify/finding/lds_race.h"

namespace wavegate::races {
namespace {

using emulator::Access;
using emulator::ForEachLane;
using emulator::Wave;
using finding::Severity;

constexpr uint32_t kNobody = 0;
constexpr uint32_t kZeroed = 1;
constexpr uint32_t kFirstSource = 2;
constexpr Serial kAllOrdered = UINT32_MAX;

constexpr uint32_t SourceOf(uint32_t wave, int queue) { return kFirstSource + wave * isa::kQueues + queue; }
constexpr uint32_t WaveOf(uint32_t source) { return (source - kFirstSource) / isa::kQueues; }
constexpr isa::Queue QueueOf(uint32_t source) {
  return static_cast<isa::Queue>((source - kFirstSource) % isa::kQueues);
}

// Calls body(count), with a constant for the common counts so that loops over a lane's granules unroll.
template <typename Body>
WAVEGATE_INLINE inline void WithCount(uint32_t count, Body body) {
  if (count == 1) return body(std::integral_constant<uint32_t, 1>());
  if (count == 2) return body(std::integral_constant<uint32_t, 2>());
  if (count == 4) return body(std::integral_constant<uint32_t, 4>());
  if (count == 8) return body(std::integral_constant<uint32_t, 8>());
  body(count);
}

}  // namespace

struct LdsChecker::Current {
  Wave& wave;
  const Progress& progress;
  const Access& access;
  std::vector<Serial>& first_unordered;
  Touch touch;
  uint32_t granules;  // Per lane.
};

LdsChecker::LdsChecker(const emulator::Workgroup& group, finding::FindingLog& log, UnwrittenReads& unwritten,
                       std::span<const FlagRole> flag_roles, SwapFeeders& swap_feeders)
    : program_(group.machine->program()),
      rules_(isa::RulesFor(program_.target)),
      simd_(group.machine->simd()),
      log_(log),
      unwritten_(unwritten),
      flag_roles_(flag_roles),
      swap_feeders_(swap_feeders),
      flags_(flag_roles.empty() ? 0 : group.waves.size()),
      writes_(group.lds.size() >> granule_bits_),
      waves_(group.waves.size()) {}

void LdsChecker::Start() {
  std::ranges::fill(writes_, Touch{});
  equal_writes_.clear();
  flags_.Start();
  for (WaveOrder& wave : waves_) {
    wave.first_unordered.assign(SourceOf(waves_.size(), 0), 1);
    wave.first_unordered[kZeroed] = kAllOrdered;
    wave.latest = {};
    for (Shadow& shadow : wave.shadows) std::ranges::fill(shadow, Touch{});
  }
}

void LdsChecker::SignalsBarrier(const Wave& wave, const Progress& progress) {
  waves_[wave.index].signals[wave.barriers_signalled % 2] = {progress, wave.pc};
}

void LdsChecker::PassesBarrier(const Wave& wave) {
  std::vector<Serial>& first_unordered = waves_[wave.index].first_unordered;
  for (const Wave& other : wave.group->waves) {
    // A wave that ended in place of signalling has drained its counters.
    const bool drained = other.barriers_signalled < wave.barriers_passed;
    const PerQueue& completed = waves_[other.index].signals[wave.barriers_passed % 2].progress.completed;
    for (int queue = 0; queue < isa::kQueues; ++queue) {
      Serial& bound = first_unordered[SourceOf(other.index, queue)];
      bound = drained ? kAllOrdered : std::max(bound, completed[queue] + 1);
    }
  }
}

void LdsChecker::Refine(uint32_t alignment) {
  const int bits = std::countr_zero(alignment);
  if (bits >= granule_bits_) return;
  const auto refine = [finer = granule_bits_ - bits](Shadow& shadow) {
    Shadow refined(shadow.size() << finer);
    for (size_t granule = 0; granule < refined.size(); ++granule) refined[granule] = shadow[granule >> finer];
    shadow = std::move(refined);
  };
  refine(writes_);
  for (WaveOrder& wave : waves_) std::ranges::for_each(wave.shadows, refine);
  for (const auto& [byte, writes] : decltype(equal_writes_)(equal_writes_)) {
    for (uint32_t step = 0; step < 1U << granule_bits_; step += 1U << bits)
      equal_writes_[byte + step] = writes;
  }
  granule_bits_ = bits;
}

void LdsChecker::Check(Wave& wave, const isa::Instruction& instruction, const Progress& progress,
                       const Access& access) {
  uint32_t alignment = access.size;
  emulator::WithSimd(simd_, [&] {
    uint32_t bits = 0;
    emulator::ForLanes(wave.lanes, access.lanes,
                       [&](int lane, bool active) { bits |= access.offsets[lane] & (active ? ~0U : 0); });
    alignment |= bits;
  });
  Refine(alignment);

  WaveOrder& own = waves_[wave.index];
  const isa::Queue queue = QueueFor(instruction, true);
  // A wave's DS instructions are in order, and so are its loads into LDS, but not the one with the other.
  for (const isa::Queue other : isa::kQueuesReachingLds) {
    own.first_unordered[SourceOf(wave.index, other)] =
        finding::StayInOrder(other, queue) ? kAllOrdered : progress.completed[other] + 1;
  }
  const Current current{wave,
                        progress,
                        access,
                        own.first_unordered,
                        {SourceOf(wave.index, queue), 0, wave.pc, progress.issued[queue]},
                        access.size >> granule_bits_};

  // A polling read acquires before it is checked, since it races with the flag's write by design. An atomic
  // that counts a wave in is checked first, and its acquire orders only the accesses after it.
  const bool polls = !flag_roles_.empty() && flag_roles_[wave.pc] == FlagRole::kPolls;
  if (polls) FollowFlags(current);
  own.first_unordered[kNobody] = access.action == Access::kWrite ? kAllOrdered : 0;
  Scan(current, writes_, Access::kWrite);
  if (access.action != Access::kRead && !equal_writes_.empty()) ExamineEqualWrites(current);
  own.first_unordered[kNobody] = kAllOrdered;
  for (const Access::Action action : {Access::kRead, Access::kAtomic}) {
    for (uint32_t other = 0; other < waves_.size() && action != access.action; ++other) {
      if (HasUnordered(current, other, action)) Scan(current, waves_[other].shadows[action], action);
    }
  }
  if (!flag_roles_.empty() && !polls && queue == isa::kLdsQueue) FollowFlags(current);

  if (access.action == Access::kWrite) return Record(current, writes_);
  own.shadows[access.action].resize(writes_.size());
  own.latest[access.action][queue] = current.touch.serial;
  Record(current, own.shadows[access.action]);
}

void LdsChecker::FollowFlags(const Current& current) {
  const uint32_t self = current.wave.index;
  LdsFlags::Bounds bounds = current.first_unordered;
  const auto acquire = [&](Touch flag) {
    if (flag.source < kFirstSource || QueueOf(flag.source) != isa::kLdsQueue) return;
    flags_.Acquire(WaveOf(flag.source), flag.serial, bounds);
    bounds[flag.source] = std::max(bounds[flag.source], flag.serial + 1);
  };
  if (const FlagRole role = flag_roles_[current.wave.pc]; role != FlagRole::kNone) {
    ForEachLane(current.access.lanes, [&](int lane) {
      const size_t granule = current.access.offsets[lane] >> granule_bits_;
      if (role == FlagRole::kPolls) acquire(writes_[granule]);
      for (const WaveOrder& other : waves_) {
        if (!other.shadows[Access::kAtomic].empty()) acquire(other.shadows[Access::kAtomic][granule]);
      }
    });
    current.first_unordered = bounds;
  }
  if (current.access.action == Access::kRead) return;
  // Acquiring a flag supplies the bound of its own queue.
  for (const isa::Queue queue : isa::kQueuesReachingLds)
    bounds[SourceOf(self, queue)] = queue == isa::kLdsQueue ? 0 : current.progress.completed[queue] + 1;
  flags_.Release(self, current.touch.serial, bounds);
}

// Accesses that race by design: a flag's setting with the waiting for it, and a compare-and-swap with the
// load that its loop starts from.
bool LdsChecker::IsExcused(const Current& current, Touch earlier, Access::Action action) const {
  const bool sets = current.access.action != Access::kRead && QueueOf(current.touch.source) == isa::kLdsQueue;
  if (sets && !flag_roles_.empty() && flag_roles_[earlier.pc] == FlagRole::kPolls) return true;
  if (action == Access::kRead)
    return program_[current.wave.pc].ComparesAndSwaps() && swap_feeders_.Feeds(earlier.pc);
  return current.access.action == Access::kRead && program_[earlier.pc].ComparesAndSwaps() &&
         swap_feeders_.Feeds(current.wave.pc);
}

bool LdsChecker::HasUnordered(const Current& current, uint32_t other, Access::Action action) const {
  return std::ranges::any_of(isa::kQueuesReachingLds, [&](isa::Queue queue) {
    return waves_[other].latest[action][queue] >= current.first_unordered[SourceOf(other, queue)] &&
           IsLdsPipeline(queue);
  });
}

void LdsChecker::Scan(const Current& current, Shadow& shadow, Access::Action action) {
  const Serial* first_unordered = current.first_unordered.data();
  const emulator::Vector& offsets = current.access.offsets;
  const Touch* touches = shadow.data();
  bool any = false;
  WithCount(current.granules, [&, bits = granule_bits_](auto count) {
    uint32_t unordered = 0;
    ForEachLane(current.access.lanes, [&](int lane) {
      const Touch* first = touches + (offsets[lane] >> bits);
      // One write has usually covered all of a lane's granules.
      const bool alike = count > 2 && std::memcmp(first, first + 1, (count - 1) * sizeof(Touch)) == 0;
      for (uint32_t granule = 0; granule < (alike ? 1 : count); ++granule)
        unordered |= first[granule].serial >= first_unordered[first[granule].source];
    });
    any = unordered != 0;
  });
  if (any) Examine(current, shadow, action);
}

void LdsChecker::Examine(const Current& current, Shadow& shadow, Access::Action action) {
  const bool zeroes = std::ranges::binary_search(unwritten_.zeroed, current.wave.pc);
  bool noted_unwritten = false;
  ForEachLane(current.access.lanes, [&](int lane) {
    const size_t first = current.access.offsets[lane] >> granule_bits_;
    for (size_t granule = first; granule < first + current.granules; ++granule) {
      const Touch earlier = shadow[granule];
      if (earlier.serial < current.first_unordered[earlier.source]) continue;
      if (earlier.source != kNobody) {
        if (!IsExcused(current, earlier, action)) Conflict(current, lane, granule, earlier, action);
      } else if (zeroes) {
        std::memset(&current.wave.group->lds[granule << granule_bits_], 0, size_t{1} << granule_bits_);
        shadow[granule].source = kZeroed;
      } else if (!std::exchange(noted_unwritten, true)) {
        ReadsUnwritten(current, lane, granule);
      }
    }
  });
}

void LdsChecker::ReadsUnwritten(const Current& current, int lane, size_t granule) {
  unwritten_.log.Add({.kind = finding::Kind::kLdsUninitialized,
                      .consumer = current.wave.pc,
                      .space = finding::Space::kLds,
                      .byte = granule << granule_bits_,
                      .occurrence = {{.consumer = current.wave.id(), .lane = static_cast<uint32_t>(lane)}}});
}

void LdsChecker::Conflict(const Current& current, int lane, size_t granule, Touch earlier,
                          Access::Action action) {
  const Wave& wave = current.wave;
  const Access& access = current.access;
  const uint32_t other = WaveOf(earlier.source);
  const isa::Queue queue = QueueOf(earlier.source);
  const auto byte = static_cast<uint32_t>(granule << granule_bits_);
  finding::LdsRace race{.earlier = {earlier.pc, action},
                        .later = {wave.pc, access.action},
                        .relation = finding::LdsRace::kNoBarrier,
                        .byte = byte,
                        .occurrence = {{wave.id(), {wave.group->id, other}, static_cast<uint32_t>(lane)}}};

  // Waves that all write one value may each read it back.
  const bool is_repeated = writes_[granule].value_repeated != 0 ||
                           (!newly_repeated_.empty() && std::ranges::count(newly_repeated_, granule) > 0);
  const bool same_value =
      access.action == Access::kWrite && action == Access::kWrite &&
      std::memcmp(&wave.group->lds[byte], access.DataOf(lane) + (byte - access.offsets[lane]),
                  size_t{1} << granule_bits_) == 0;
  if (same_value && other != wave.index) {
    if (writes_[granule].value_repeated == 0) equal_writes_[byte] = {earlier};
    NoteEqualWrite(byte, current.touch);
    newly_repeated_.push_back(granule);
    race.writes_same_value = true;
  } else if (is_repeated && other != wave.index &&
             (action == Access::kRead || access.action == Access::kRead)) {
    const uint32_t reader = action == Access::kRead ? other : wave.index;
    if (std::ranges::count(equal_writes_[byte], reader, [](Touch write) { return WaveOf(write.source); }) > 0)
      return;
  }

  const Signal& signal = waves_[other].signals[wave.barriers_passed % 2];
  const bool crossed_barrier = wave.barriers_passed > 0 && earlier.serial <= signal.progress.issued[queue];
  if (other == wave.index) {
    race.relation = finding::LdsRace::kSameWave;
    race.wait = current.progress.WaitFor(rules_, queue, earlier.serial);
  } else if (crossed_barrier) {
    race.relation = finding::LdsRace::kPendingAtBarrier;
    race.wait = signal.progress.WaitFor(rules_, queue, earlier.serial);
    race.barrier = signal.pc;
  }
  log_.Add(Describe(race));
}

void LdsChecker::NoteEqualWrite(uint32_t byte, Touch write) {
  std::vector<Touch>& writes = equal_writes_[byte];
  std::erase_if(writes, [&](Touch other) { return other.source == write.source; });
  writes.push_back(write);
}

// The shadow has only the last of several waves' equal writes. Where that is ordered, the others may not be.
void LdsChecker::ExamineEqualWrites(const Current& current) {
  const auto is_unordered = [&](Touch write) {
    return write.serial >= current.first_unordered[write.source];
  };
  ForEachLane(current.access.lanes, [&](int lane) {
    const size_t first = current.access.offsets[lane] >> granule_bits_;
    for (size_t granule = first; granule < first + current.granules; ++granule) {
      if (writes_[granule].value_repeated == 0 || is_unordered(writes_[granule])) continue;
      const std::vector<Touch>& writes = equal_writes_[granule << granule_bits_];
      if (const auto write = std::ranges::find_if(writes, is_unordered); write != writes.end())
        Conflict(current, lane, granule, *write, Access::kWrite);
    }
  });
}

void LdsChecker::Record(const Current& current, Shadow& shadow) {
  const emulator::Vector& offsets = current.access.offsets;
  Touch* touches = shadow.data();
  const bool writes = current.access.action == Access::kWrite;
  bool overlaps = false;
  WithCount(current.granules, [&, bits = granule_bits_, touch = current.touch](auto count) {
    uint32_t seen = 0;
    ForEachLane(current.access.lanes, [&](int lane) {
      Touch* first = touches + (offsets[lane] >> bits);
      if (writes) seen |= std::bit_cast<uint64_t>(*first) == std::bit_cast<uint64_t>(touch);
      for (uint32_t granule = 0; granule < count; ++granule) first[granule] = touch;
    });
    overlaps = seen != 0;
  });
  for (const size_t granule : newly_repeated_) shadow[granule].value_repeated = 1;
  newly_repeated_.clear();
  if (overlaps) CheckOwnLanes(current);
}

void LdsChecker::CheckOwnLanes(const Current& current) {
  const Access& access = current.access;
  absl::flat_hash_map<uint32_t, int> first_writer(emulator::kMostLanes);
  ForEachLane(access.lanes, [&](int lane) {
    const int first = first_writer.try_emplace(access.offsets[lane], lane).first->second;
    if (std::memcmp(access.DataOf(first), access.DataOf(lane), access.size) == 0) return;
    finding::Finding race{
        .kind = finding::Kind::kLdsRace,
        .severity = Severity::kWarning,
        .producer = current.wave.pc,
        .consumer = current.wave.pc,
        .consumer_writes = true,
        .space = finding::Space::kLds,
        .byte = access.offsets[lane],
        .occurrence = {{current.wave.id(), current.wave.id(), static_cast<uint32_t>(lane)}}};
    if (!log_.Wants(race)) return;
    race.rule = "own lanes";
    race.explanation = "Two lanes of the one instruction write different values there.";
    log_.Add(std::move(race));
  });
}

}  // namespace wavegate::races
