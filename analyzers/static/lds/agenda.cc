#include "analyzers/static/lds/agenda.h"

#include <algorithm>
#include <tuple>

namespace wavegate::lds {
namespace {

// States with different keys that wait at one place, before they are joined all the same.
constexpr size_t kMostKeysAtPlace = 24;
constexpr size_t kSampledAtPlace = 16;
constexpr size_t kSampledAlike = 2;

}  // namespace

// A wave that has come round a loop goes on once the loop's body is done with.
uint64_t Agenda::TurnOf(const Wave& wave) const {
  if (wave.status == Wave::kRunning) return 2 * uint64_t{wave.at};
  if (wave.status != Wave::kAtLoopHead) return UINT64_MAX;
  return 2 * uint64_t{slice_.EndOf(slice_.layout().nodes[slice_[wave.at].node].loop_last)} + 1;
}

// Waves that meet at barriers in different copies of a loop must all have made its test before any is
// widened.
const Wave* Agenda::NextWave(const State& state) const {
  const auto rank = [&](const Wave& wave) {
    const bool waits_for_all =
        wave.status == Wave::kAtLoopHead && slice_.layout().nodes[slice_[wave.at].node].loop_has_barrier;
    return std::pair(wave.status > Wave::kAtLoopHead ? 2 : waits_for_all ? 1 : 0, TurnOf(wave));
  };
  const Wave& next = *std::ranges::min_element(state.waves, {}, rank);
  return next.status > Wave::kAtLoopHead ? nullptr : &next;
}

bool Agenda::IsFirst(const Wave& next) const {
  return forked_.empty() && (waiting_.empty() || TurnOf(next) < waiting_.begin()->first.first);
}

StatePointer Agenda::TakeNext() {
  if (forked_.empty()) {
    const auto first_site = waiting_.extract(waiting_.begin());
    for (Waiting& waiting : first_site.mapped()) forked_.push_back(std::move(waiting.state));
  }
  StatePointer state = std::move(forked_.back());
  forked_.pop_back();
  return state;
}

// Until waves that are apart come together, one may have decided a branch that another has yet to reach.
uint64_t Agenda::Key(const State& state) const {
  const auto is_apart = [&](const Wave& wave) {
    return wave.status != Wave::kEnded && wave.at != NextWave(state)->at;
  };
  const uint64_t key = context_.is_thorough
                           ? KeyWithAccessesOf(algebra_, slice_, context_.tables.accesses, state)
                           : KeyOf(algebra_, slice_, state);
  return key ^ (std::ranges::any_of(state.waves, is_apart) ? state.recent_choices : 0);
}

void Agenda::Queue(StatePointer state) {
  std::vector<Waiting>& waiting = waiting_[{TurnOf(*NextWave(*state)), PlacesOf(*state)}];
  const auto can_meet = [&](const Wave& wave) {
    return wave.status == Wave::kEnded || slice_[wave.at].liveness != nullptr;
  };
  if (context_.samples) {
    waiting.push_back({std::move(state)});
    return ThinOut(waiting);
  }
  if (waiting.empty() || !std::ranges::all_of(state->waves, can_meet))
    return waiting.push_back({std::move(state)});
  const uint64_t key = Key(*state);
  auto same = std::ranges::find_if(waiting, [&](Waiting& other) {
    if (!other.key) other.key = Key(*other.state);
    return other.key == key;
  });
  if (same == waiting.end() && waiting.size() < kMostKeysAtPlace && !context_.IsHurried())
    return waiting.push_back({std::move(state), key});
  Meet(*(same == waiting.end() ? waiting.back() : *same).state, *state);
}

// Of too many samples, those go first whose open accesses another has too.
void Agenda::ThinOut(std::vector<Waiting>& waiting) const {
  if (waiting.size() <= kSampledAlike) return;
  for (Waiting& one : waiting) {
    if (!one.key) one.key = KeyWithAccessesOf(algebra_, slice_, context_.tables.accesses, *one.state);
  }
  const auto alike = [&](const Waiting& one) -> size_t {
    return std::ranges::count(waiting, one.key, &Waiting::key);
  };
  // The shortest way to here has the smallest sizes, which often have code of their own.
  const auto rank = [&](const Waiting& one) {
    const auto is_shorter = [&](const Waiting& other) {
      return other.key == one.key && other.state->witness.size() < one.state->witness.size();
    };
    return std::tuple(alike(one), std::ranges::any_of(waiting, is_shorter), one.state->draw);
  };
  const auto last = std::ranges::max_element(waiting, {}, rank);
  if (alike(*last) > kSampledAlike || waiting.size() > kSampledAtPlace) waiting.erase(last);
}

void Agenda::Meet(State& into, const State& from) {
  context_.stepper.CountWork(into.Size() / 4);
  Join(algebra_, slice_, into, from);
}

}  // namespace wavegate::lds
