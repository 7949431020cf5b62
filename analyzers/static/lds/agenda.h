// The states that an exploration has still to run. The one that is furthest behind goes first, so that states
// meet where their paths do. There they are joined or, when sampling, thinned out.
#pragma once

#include <map>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "analyzers/static/lds/loops.h"
#include "analyzers/static/lds/stepper.h"

namespace wavegate::lds {

// What an exploration shares with those of single waves within it.
struct Context {
  // Bounds its memory.
  static constexpr TermId kMostTerms = 250'000;

  bool IsSpent() const { return stepper.work() > most_work || tables.algebra.size() > kMostTerms; }
  // Everything is then joined. That loses addresses, but barriers may still part the accesses.
  bool IsHurried() const { return stepper.work() > most_work / 2 || tables.algebra.size() > kMostTerms / 2; }

  Slice& slice;
  Tables& tables;
  Observer& observer;
  Stepper stepper;
  const bool samples;
  const bool is_thorough;
  const uint64_t most_work;
  std::mt19937 random;
  std::optional<Shortfall> shortfall;
  bool is_out_of_steps = false;
};

using StatePointer = std::unique_ptr<State>;

class Agenda {
 public:
  explicit Agenda(Context& context)
      : context_(context), slice_(context.slice), algebra_(context.tables.algebra) {}

  // Null if all have ended or wait at a barrier.
  const Wave* NextWave(const State& state) const;
  // Whether a state whose next wave this is may run on, since no other can catch up with it.
  bool IsFirst(const Wave& next) const;

  bool empty() const { return forked_.empty() && waiting_.empty(); }
  StatePointer TakeNext();
  // It runs next, and meets no other state on the way.
  void AddForked(StatePointer state) { forked_.push_back(std::move(state)); }
  // For a state that has a next wave.
  void Queue(StatePointer state);
  void Meet(State& into, const State& from);

 private:
  // The first step that is still to run, then each wave's place.
  using Site = std::pair<uint64_t, Places>;
  struct Waiting {
    StatePointer state;
    std::optional<uint64_t> key;
  };

  uint64_t TurnOf(const Wave& wave) const;
  uint64_t Key(const State& state) const;
  void ThinOut(std::vector<Waiting>& waiting) const;

  Context& context_;
  const Slice& slice_;
  Algebra& algebra_;
  std::vector<StatePointer> forked_;
  std::map<Site, std::vector<Waiting>> waiting_;
};

}  // namespace wavegate::lds
