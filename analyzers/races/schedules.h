// Chooses the schedules that might overturn what a dispatch's first run showed.
//
//   for (Schedules schedules(doubts, options); auto order = schedules.Next(instructions_so_far);)
//   Run(*order);
#pragma once

#include <deque>
#include <optional>
#include <set>

#include "analyzers/emulator/device/interleaver.h"
#include "analyzers/races/doubts.h"
#include "analyzers/races/run_options.h"

namespace wavegate::races {

class Schedules {
 public:
  // `doubts` is that of the first run, and goes on learning from the later ones.
  Schedules(const Doubts& doubts, const RunOptions& options);

  // `instructions` is what all the runs so far have executed.
  std::optional<emulator::Interleaving> Next(uint64_t instructions);
  // Leaves only those that settle doubts.
  void StopSearching();
  // Whether a schedule has held that doubt's writer back.
  bool HasTried(const Doubts::Key& doubt) const { return tried_.contains(doubt); }

 private:
  const Doubts& doubts_;
  const uint64_t search_steps_;
  std::deque<emulator::Interleaving> always_;
  std::deque<emulator::Interleaving> if_cheap_;
  std::set<Doubts::Key> tried_;
  int runs_for_doubts_ = 0;
};

}  // namespace wavegate::races
