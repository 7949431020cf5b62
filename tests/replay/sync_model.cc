#include "sync_model.h"

#include <algorithm>
#include <array>
#include <set>

namespace wavegate::races::model {
namespace {

// A bit for each step of the program.
using Steps = uint64_t;

struct State {
  std::vector<size_t> next;
  std::vector<Steps> before;  // By agent.
  Steps accessed = 0;
  std::array<int, kWords> values{};
  std::array<Steps, kWords> released{};

  auto operator<=>(const State&) const = default;
};

bool Conflict(const Step& a, const Step& b) {
  return (a.kind == Step::kWrite || b.kind == Step::kWrite) && a.place < b.place + b.amount &&
         b.place < a.place + a.amount;
}

class Search {
 public:
  explicit Search(const std::vector<Agent>& agents) : agents_(agents) {
    for (const Agent& agent : agents) {
      first_.push_back(all_.size());
      all_.insert(all_.end(), agent.begin(), agent.end());
    }
  }

  bool FindsHazard(const State& state) {
    if (!seen_.insert(state).second) return false;
    bool any_moved = false;
    std::vector<size_t> at_barrier;
    size_t running = 0;
    for (size_t agent = 0; agent < agents_.size(); ++agent) {
      if (state.next[agent] == agents_[agent].size()) continue;
      ++running;
      const Step& step = agents_[agent][state.next[agent]];
      if (step.kind == Step::kBarrier) at_barrier.push_back(agent);
      if (IsBlocked(state, step)) continue;
      any_moved = true;
      if (Races(state, agent, step) || FindsHazard(After(state, agent, step))) return true;
    }
    if (any_moved || running == 0) return false;
    return at_barrier.size() < running || FindsHazard(AfterBarrier(state, at_barrier));
  }

 private:
  static bool IsBlocked(const State& state, const Step& step) {
    return step.kind == Step::kBarrier ||
           (step.kind == Step::kWait && state.values[step.place] < step.amount) ||
           (step.kind == Step::kLock && state.values[step.place] != 0);
  }

  bool Races(const State& state, size_t agent, const Step& step) const {
    for (size_t other = 0; other < all_.size() && step.kind <= Step::kWrite; ++other) {
      if (((state.accessed & ~state.before[agent]) >> other & 1) != 0 && Conflict(all_[other], step))
        return true;
    }
    return false;
  }

  State After(State state, size_t agent, const Step& step) const {
    Steps& before = state.before[agent];
    const Steps own = Steps{1} << (first_[agent] + state.next[agent]++);
    if (step.kind <= Step::kWrite) {
      before |= own;
      state.accessed |= own;
      return state;
    }
    int& value = state.values[step.place];
    Steps& released = state.released[step.place];
    if ((step.kind == Step::kIfSet && value == 0) || (step.kind == Step::kIfTicket && value != step.amount))
      state.next[agent] += step.guarded;
    const bool acquires = step.kind == Step::kWait || step.kind == Step::kIfSet ||
                          step.kind == Step::kIfTicket || step.kind == Step::kLock;
    if (acquires) before |= released;
    if (step.kind == Step::kAdd || step.kind == Step::kIfTicket || step.kind == Step::kLock) {
      ++value;
      released |= before;
    }
    // Nobody can tell that a flag has been set twice.
    if ((step.kind == Step::kSet && value == 0) || step.kind == Step::kUnlock) {
      value = step.kind == Step::kSet ? 1 : 0;
      released = before;
    }
    return state;
  }

  // An agent that has ended counts as having arrived.
  static State AfterBarrier(State state, const std::vector<size_t>& waiting) {
    for (const size_t agent : waiting) {
      ++state.next[agent];
      state.before[agent] = state.accessed;
    }
    return state;
  }

  const std::vector<Agent>& agents_;
  std::vector<Step> all_;
  std::vector<size_t> first_;  // Of each agent, in `all_`.
  std::set<State> seen_;
};

}  // namespace

bool HasHazard(const std::vector<Agent>& agents) {
  return Search(agents).FindsHazard({std::vector<size_t>(agents.size()), std::vector<Steps>(agents.size())});
}

}  // namespace wavegate::races::model
