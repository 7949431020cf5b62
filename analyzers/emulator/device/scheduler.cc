#include "analyzers/emulator/device/scheduler.h"

#include <algorithm>

#include "analyzers/emulator/core/barrier.h"

namespace wavegate::emulator {
namespace {

constexpr uint32_t kInstructionsInStep = 4;
// One poll suggests waiting as strongly as this many slices do.
constexpr uint64_t kSlicesPerPoll = 32;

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
      : machine_(machine), schedule_(schedule), residents_(machine, schedule.workgroup_steps) {}

  Outcome Run() {
    return residents_.Supervise([&] { return RunAll(); });
  }

 private:
  bool RunAll() {
    std::optional<uint64_t> next = schedule_.next_workgroup();
    while (next || !waiting_.empty()) {
      // Starting as many as are waiting before going back to those keeps the turns in proportion to the work.
      for (size_t quota = std::max<size_t>(waiting_.size(), 1);
           quota > 0 && next && waiting_.size() < residents_.most(); --quota) {
        waiting_.push_back({residents_.Start(*next)});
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
      if (any_ran || waiting_.empty() || (next && waiting_.size() < residents_.most())) continue;
      if (next) Residents::ReportNoRoom(waiting_.size());
      residents_.ReportEndlessLoop(*waiting_.front().group);
    }
    return true;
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
      residents_.Run(wave, schedule_.waves_in_step ? kInstructionsInStep : kSlice);
      if (wave.state == Wave::kRunning && !schedule_.waves_in_step) stalled = std::max<uint64_t>(stalled, 1);
      if (wave.state == Wave::kPolling) stalled = kSlicesPerPoll;
    }
    if (!any_ran) residents_.ReportBarrierDeadlock(group);
    return stalled;
  }

  bool Finishes(Resident& resident) {
    Workgroup& group = *resident.group;
    CycleFinder cycles;
    uint64_t waited = 0;
    uint64_t sampled_at = group.steps;
    resident.stuck_at.reset();
    while (!HasEnded(group)) {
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
    residents_.Finish(std::move(resident.group));
    return true;
  }

  Machine& machine_;
  const Schedule& schedule_;
  Residents residents_;
  std::vector<Resident> waiting_;
};

}  // namespace

Outcome RunWorkgroups(Machine& machine, const Schedule& schedule) {
  return Scheduler(machine, schedule).Run();
}

}  // namespace wavegate::emulator
