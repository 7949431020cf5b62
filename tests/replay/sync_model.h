// Small programs of flags, counters, locks and barriers, and a slow and obvious judge of them: it tries every
// schedule, and keeps for each agent the set of accesses that come before it.
#pragma once

#include <cstdint>
#include <vector>

namespace wavegate::races::model {

struct Step {
  enum Kind : uint8_t {
    kRead,   // Of `amount` bytes of data at `place`.
    kWrite,  // The same.
    // For the rest `place` numbers a word that starts as zero.
    kSet,       // Stores 1.
    kAdd,       // Adds 1.
    kWait,      // Until it is at least `amount`.
    kLook,      // Reads it, and ignores it.
    kIfSet,     // Reads it, and skips the next `guarded` steps if it is zero.
    kIfTicket,  // Adds 1, and skips the next `guarded` steps unless it was `amount`.
    kLock,
    kUnlock,
    kBarrier,
  };

  Kind kind;
  int place = 0;
  int amount = 0;
  int guarded = 0;
};

// An agent is a wave, or a workgroup of one wave. There may be 64 steps in all.
using Agent = std::vector<Step>;
inline constexpr int kWords = 8;

// Whether any schedule has a race or a deadlock.
bool HasHazard(const std::vector<Agent>& agents);

}  // namespace wavegate::races::model
