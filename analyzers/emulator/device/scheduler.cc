#include "analyzers/emulator/device/scheduler.h"

#include <algorithm>
#include <bit>
#include <string_view>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "analyzers/emulator/core/barrier.h"
#include "analyzers/emulator/device/workgroup.h"

namespace wavegate::emulator {
namespace {

// A wave runs this many instructions before the others of its workgroup get a turn.
constexpr uint32_t kSlice = 1 << 16;
// One poll suggests waiting as strongly as this many slices do.
constexpr uint64_t kSlicesPerPoll = 32;
// No device holds more waves at once than the first; the second bounds the host's memory.
constexpr uint64_t kMostResidentWaves = 10'000;
constexpr uint64_t kMostResidentBytes = uint64_t{1} << 30;

uint64_t Mix(uint64_t digest, const void* bytes, size_t size) {
  return absl::HashOf(digest, std::string_view(static_cast<const char*>(bytes), size));
}

uint64_t ScalarDigest(const Workgroup& group) {
  uint64_t digest = 0;
  for (const Wave& wave : group.waves) {
    const uint64_t place =
        absl::HashOf(digest, wave.pc, wave.state,
                     wave.state == Wave::kEnded ? 0 : wave.barriers_signalled - wave.barriers_passed);
    digest = Mix(place, wave.scalars.data(), sizeof wave.scalars);
  }
  return digest;
}

uint64_t VectorDigest(const Workgroup& group) {
  const size_t vectors = WorkgroupBytes(*group.machine) - group.lds.size();
  return Mix(Mix(0, group.storage.get(), vectors), group.lds.data(), group.lds.size());
}

// Brent's algorithm. A workgroup that comes back to a state while memory stands still will do so for ever.
class CycleFinder {
 public:
  bool Repeats(const Workgroup& group) {
    const uint64_t scalars = absl::HashOf(ScalarDigest(group), group.machine->stores());
    if (scalars == scalars_ && comparisons_left_ > 0) {
      --comparisons_left_;
      const uint64_t vectors = VectorDigest(group);
      if (vectors == vectors_) return true;
      if (!vectors_) vectors_ = vectors;
    }
    if (std::has_single_bit(++samples_)) {
      scalars_ = scalars;
      vectors_.reset();
      comparisons_left_ = kComparisons;
    }
    return false;
  }

 private:
  static constexpr int kComparisons = 16;  // Of every register, which is slow.

  uint64_t samples_ = 0;
  uint64_t scalars_ = 0;
  std::optional<uint64_t> vectors_;
  int comparisons_left_ = 0;
};

struct Resident {
  std::unique_ptr<Workgroup> group;
  // The count of stores at which it was shown to be making no progress.
  std::optional<uint64_t> stuck_at;
  // How long it may poll before another workgroup runs, in slices. It doubles at each turn.
  uint64_t patience = 256 * kSlicesPerPoll;
};

class Scheduler {
 public:
  Scheduler(Machine& machine, const Schedule& schedule)
      : machine_(machine),
        schedule_(schedule),
        most_resident_(
            std::max<uint64_t>(2, std::min(kMostResidentWaves / WavesPerWorkgroup(machine.dispatch()),
                                           kMostResidentBytes / WorkgroupBytes(machine)))) {}

  Outcome Run() {
    try {
      outcome_.completed = RunAll();
    } catch (const Unmodelled& unmodelled) {
      outcome_.gap = {unmodelled.cause, unmodelled.reason,
                      running_ == nullptr ? std::nullopt : std::optional(running_->pc)};
    } catch (const Halt&) {
      outcome_.completed = false;
    }
    return outcome_;
  }

 private:
  bool RunAll() {
    std::optional<uint64_t> next = schedule_.next_workgroup();
    while (next || !waiting_.empty()) {
      // Starting as many as are waiting before going back to those keeps the turns in proportion to the work.
      for (size_t quota = std::max<size_t>(waiting_.size(), 1);
           quota > 0 && next && waiting_.size() < most_resident_; --quota) {
        waiting_.push_back(Start(*next));
        if (Finishes(waiting_.back())) {
          waiting_.pop_back();
        } else if (!schedule_.may_wait) {
          return false;
        }
        next = schedule_.next_workgroup();
      }
      bool any_ran = false;
      for (Resident& resident : waiting_) {
        if (resident.stuck_at == machine_.stores()) continue;
        any_ran = true;
        Finishes(resident);
      }
      std::erase_if(waiting_, [](const Resident& resident) { return resident.group == nullptr; });
      if (any_ran || waiting_.empty() || (next && waiting_.size() < most_resident_)) continue;
      if (next)
        throw Unmodelled{
            finding::Cause::kReplayStopped,
            absl::StrCat(waiting_.size(),
                         " workgroups wait for later ones, and replay can hold no more at once")};
      ReportEndlessLoop(*waiting_.front().group);
      return false;
    }
    return true;
  }

  Resident Start(uint64_t number) {
    if (spare_.empty()) spare_.push_back(AllocateWorkgroup(machine_, slots_++));
    Resident resident{std::move(spare_.back())};
    spare_.pop_back();
    StartWorkgroup(*resident.group, number);
    return resident;
  }

  // Gives each wave a turn. Returns how strongly that suggests waiting, in slices.
  uint64_t RunRound(Workgroup& group) {
    uint64_t stalled = 0;
    bool any_ran = false;
    for (Wave& wave : group.waves) {
      if (wave.state == Wave::kAtBarrier) TryToPassBarrier(wave);
      if (wave.state == Wave::kPolling) wave.state = Wave::kRunning;
      if (wave.state != Wave::kRunning) continue;
      any_ran = true;
      running_ = &wave;
      const uint32_t ran = machine_.Run(wave, kSlice);
      outcome_.instructions += ran;
      group.steps += ran;
      if (group.steps > schedule_.workgroup_steps) {
        throw Unmodelled{finding::Cause::kReplayStopped,
                         absl::StrCat("a workgroup ran past the limit of ", schedule_.workgroup_steps,
                                      " instructions; raise it with --max-workgroup-steps")};
      }
      if (wave.state == Wave::kRunning) stalled = std::max<uint64_t>(stalled, 1);
      if (wave.state == Wave::kPolling) stalled = kSlicesPerPoll;
    }
    if (!any_ran) ReportBarrierDeadlock(group);
    return stalled;
  }

  // If it does, its storage is taken for the next.
  bool Finishes(Resident& resident) {
    Workgroup& group = *resident.group;
    CycleFinder cycles;
    uint64_t waited = 0;
    uint64_t sampled_at = group.steps;
    resident.stuck_at.reset();
    while (!std::ranges::all_of(group.waves, [](const Wave& wave) { return wave.state == Wave::kEnded; })) {
      const uint64_t stalled = RunRound(group);
      // A loop that holds a barrier never uses up a slice.
      if (stalled == 0 && group.steps - sampled_at < kSlice) continue;
      sampled_at = group.steps;
      if (cycles.Repeats(group)) {
        resident.stuck_at = machine_.stores();
        return false;
      }
      waited += stalled;
      if (waited < resident.patience) continue;
      resident.patience *= 2;
      return false;
    }
    spare_.push_back(std::move(resident.group));
    return true;
  }

  void ReportDeadlock(const Wave& wave, isa::InstructionIndex at, std::string explanation) {
    machine_.listener().Report({.kind = finding::Kind::kDeadlock,
                                .consumer = at,
                                .explanation = std::move(explanation),
                                .occurrence = {{.consumer = wave.id()}}});
  }

  [[noreturn]] void ReportBarrierDeadlock(const Workgroup& group) {
    const Wave& wave = *std::ranges::min_element(group.waves, {}, [](const Wave& one) {
      return one.state == Wave::kEnded ? UINT32_MAX : one.barriers_signalled;
    });
    ReportDeadlock(wave, wave.pc - 1, "It waits for a barrier that it has not signalled.");
    throw Halt{};
  }

  void ReportEndlessLoop(const Workgroup& group) {
    const Wave& wave = *std::ranges::min_element(
        group.waves, {}, [](const Wave& one) { return one.state == Wave::kPolling ? -1 : one.state; });
    if (wave.state == Wave::kPolling) {
      ReportDeadlock(wave, wave.pc - 1, "It polls memory that no workgroup still running will change.");
    } else {
      ReportDeadlock(wave, wave.jumps.LastSource(),
                     "It loops for ever: each trip leaves the workgroup as it was.");
    }
  }

  Machine& machine_;
  const Schedule& schedule_;
  const uint64_t most_resident_;
  std::vector<Resident> waiting_;
  std::vector<std::unique_ptr<Workgroup>> spare_;
  uint32_t slots_ = 0;
  const Wave* running_ = nullptr;
  Outcome outcome_;
};

}  // namespace

Outcome RunWorkgroups(Machine& machine, const Schedule& schedule) {
  if (WorkgroupBytes(machine) > kMostResidentBytes)
    return {
        .gap = {{finding::Cause::kReplayStopped, "a workgroup needs more private memory than replay holds"}}};
  return Scheduler(machine, schedule).Run();
}

}  // namespace wavegate::emulator
