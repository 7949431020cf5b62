#include "analyzers/static/waits/aging.h"
#include "analyzers/static/waits/checks.h"

namespace wavegate::waits {
namespace {

using isa::Barrier;
using isa::Instruction;

// A trap ends the whole dispatch, so nothing is left to wait for the wave.
bool EndsNormally(const Instruction& instruction) {
  return instruction.flow == isa::Flow::kEnd && instruction.opcode() != isa::Opcode::kTrap;
}

class SignalTracker final : public paths::Tracker {
 public:
  bool Issues(const paths::Place& place) const override {
    return place.instruction.barrier == Barrier::kSignal ||
           place.instruction.barrier == Barrier::kClusterSignal;
  }
  uint64_t Start(const paths::Place& /*issue*/) const override { return 0; }

  bool Step(const Instruction& signal, uint64_t& /*state*/, const paths::Place& place,
            paths::Seen& seen) const override {
    if (EndsBarrier(signal, place.instruction)) return false;
    if (!EndsNormally(place.instruction) && place.instruction.barrier != signal.barrier) return true;
    // No remedy is named: a wait just here could hang the paths that did not signal.
    seen.findings.push_back({.kind = finding::Kind::kBarrierNotAwaited,
                             .explanation = "Every path from a signal needs its own s_barrier_wait."});
    return false;
  }
};

// s_endpgm drains the other counters. Nothing says that it drains asynccnt and tensorcnt.
class TransferTracker final : public paths::Tracker {
 public:
  explicit TransferTracker(const isa::Target& target) : rules_(isa::RulesFor(target)) {}

  bool Issues(const paths::Place& place) const override {
    return place.instruction.event >= isa::Event::kAsyncLoad && !place.instruction.tickets.empty();
  }
  uint64_t Start(const paths::Place& /*issue*/) const override { return 0; }

  bool Step(const Instruction& transfer, uint64_t& /*state*/, const paths::Place& place,
            paths::Seen& seen) const override {
    const isa::Queue queue = transfer.tickets[0].queue;
    // The wait for a younger transfer covers this one, so only the last is named.
    if (rules_.Completes(place.instruction.wait, queue, 0) || place.instruction.event == transfer.event)
      return false;
    if (!EndsNormally(place.instruction)) return true;
    finding::Finding finding{.kind = finding::Kind::kPendingAtEnd};
    finding.required_wait.Require(rules_.queues[queue].counter, 0);
    seen.findings.push_back(std::move(finding));
    return false;
  }

 private:
  const isa::CounterRules& rules_;
};

}  // namespace

void CheckLooseEnds(paths::Search& search, finding::Findings& out) {
  const isa::Target& target = search.graph().program->target;
  if (target.has().split_barriers) search.Run(SignalTracker(), out);
  if (RulesFor(target).Has(isa::kAsyncCnt)) search.Run(TransferTracker(target), out);
}

}  // namespace wavegate::waits
