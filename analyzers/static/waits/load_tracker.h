// The exact half of the register check: follows one load until it completes, and reports the first
// instruction on each path to touch each of its registers. Later ones would need the same wait.
#pragma once

#include "analyzers/static/paths/tracker.h"
#include "analyzers/static/waits/options.h"
#include "analyzers/static/waits/screen.h"

namespace wavegate::waits {

class LoadTracker final : public paths::Tracker {
 public:
  // `suspects` must outlive the tracker.
  LoadTracker(const isa::Target& target, const StaticOptions& options, const SuspectLoads& suspects)
      : rules_(isa::RulesFor(target)), options_(options), suspects_(suspects) {}

  bool Issues(const paths::Place& place) const override;
  uint64_t Start(const paths::Place& issue) const override;
  bool Step(const isa::Instruction& producer, uint64_t& state, const paths::Place& place,
            paths::Seen& seen) const override;

 private:
  struct Load;

  // Whether the instruction leaves the load as it is, as nearly all do.
  static bool PassesBy(const isa::Instruction& producer, Load load, const paths::Place& place);
  void Retire(const isa::Instruction& producer, const isa::Instruction& instruction, Load& load) const;
  // Returns the registers that need no more following, as a mask like Load::untouched.
  uint32_t Check(const isa::Instruction& producer, const Load& load, const paths::Place& place,
                 const isa::RegisterAccess& access, paths::Seen& seen) const;
  finding::Finding Describe(const isa::Instruction& producer, const Load& load,
                            const isa::Instruction& consumer, const isa::RegisterAccess& access) const;

  const isa::CounterRules& rules_;
  const StaticOptions options_;
  const SuspectLoads& suspects_;
};

}  // namespace wavegate::waits
