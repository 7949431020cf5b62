// Decides when a loop has been followed far enough.
//
// States with different concrete addresses are kept apart, which unrolls a tree reduction and keeps a double
// buffer's halves distinct. Once there are too many, the registers that never repeat are widened.
#pragma once

#include <map>
#include <vector>

#include "analyzers/static/lds/join.h"

namespace wavegate::lds {

// Each wave's position and status.
using Places = absl::InlinedVector<uint32_t, 8>;
Places PlacesOf(const State& state);

// Equal for states that can be joined with no address being lost. `widened` has the slots to leave out.
uint64_t KeyOf(const Algebra& algebra, const Slice& slice, const State& state,
               const std::vector<bool>& widened = {}, bool keeps_low_bits = false);

// Equal for states that have the same addresses and the same open accesses.
uint64_t KeyWithAccessesOf(const Algebra& algebra, const Slice& slice, const AccessTable& accesses,
                           const State& state);

struct LoopHistory {
  struct Visits {
    std::vector<std::pair<uint64_t, Invariant>> by_key;
    std::vector<bool> widened;  // By slot. Empty until there have been too many keys.
    bool joins_all = false;
  };

  TermId first_term;  // The first that was made in the loop.
  bool has_barrier;
  // Whether a branch that leaves the loop has been found to depend on an unknown.
  bool is_open_ended = false;
  // Whether one has been found to depend on none. It may end the loop soon.
  bool has_fixed_exit = false;
  // Set when the budget runs low. Trips are then no longer kept apart.
  bool is_hurried = false;
  std::map<Places, Visits> visits;
};

// For a state that has come round the loop. Returns false if earlier trips cover it. Otherwise it may have
// been widened.
bool NeedsAnotherTrip(Algebra& algebra, const Slice& slice, AccessTable& accesses, LoopHistory& history,
                      State& state);

}  // namespace wavegate::lds
