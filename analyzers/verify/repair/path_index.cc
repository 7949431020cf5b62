#include "analyzers/verify/repair/path_index.h"

namespace wavegate::repair {

using isa::InstructionIndex;

PathIndex::PathIndex(const isa::Program& program) : program_(program) {
  for (InstructionIndex index = 0; index < program.size(); ++index) {
    for (const isa::Ticket ticket : program[index].tickets) operations_[ticket.queue].push_back(index);
  }
}

isa::Wait PathIndex::WaitAt(const finding::Finding& finding, InstructionIndex place) const {
  isa::Wait wait;
  if (!finding.producer) return wait;
  const isa::CounterRules& rules = isa::RulesFor(program_.target);
  for (const isa::Ticket ticket : program_[*finding.producer].tickets) {
    const auto before = [&](InstructionIndex index) {
      const std::vector<InstructionIndex>& operations = operations_[ticket.queue];
      return static_cast<uint32_t>(std::ranges::lower_bound(operations, index) - operations.begin());
    };
    uint32_t age = 0;
    for (const finding::Finding::Run& run : finding.path) {
      const InstructionIndex begin = run.begin + (&run == finding.path.data() ? 1 : 0);
      // If a loop passes the place twice, the later pass allows the weaker wait.
      if (begin <= place && place < run.end) {
        wait.count[rules.queues[ticket.queue].counter] =
            rules.WaitFor(ticket.queue, age + before(place) - before(begin));
      }
      age += before(run.end) - before(begin);
    }
  }
  return wait;
}

bool SharesCounter(const isa::Wait& a, const isa::Wait& b) {
  for (int counter = 0; counter < isa::kCounters; ++counter) {
    if (a.count[counter] != isa::kNoWait && b.count[counter] != isa::kNoWait) return true;
  }
  return false;
}

}  // namespace wavegate::repair
