// Makes one state stand for two whose waves are at the same places.
//
// Registers that differ get new symbols. Those that differ in the same way, in any wave, get the same one, so
// counters stay equal or a fixed step apart.
#pragma once

#include "analyzers/static/lds/state.h"

namespace wavegate::lds {

// Where paths meet.
void Join(Algebra& algebra, const Slice& slice, State& into, const State& from);

// What a loop's head has seen, for one key.
struct Invariant {
  State state;
  // Terms from here on that `state` holds were made by the last join. They may stand for something else on
  // each trip.
  TermId first_own = UINT32_MAX;
  // Whether an address may still turn out to take only a few values.
  bool is_patient = true;
  uint32_t widenings = 0;
};

// Returns false if the invariant already covers `from`. Otherwise it is widened to do so, in a way that soon
// stops changing. Terms from `first_in_loop` on were made since the loop was entered.
bool Widen(Algebra& algebra, const Slice& slice, TermId first_in_loop, Invariant& invariant,
           const State& from);

}  // namespace wavegate::lds
