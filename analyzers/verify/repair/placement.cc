#include "analyzers/verify/repair/placement.h"

#include <algorithm>
#include <map>

namespace wavegate::repair {
namespace {

using finding::Finding;
using isa::InstructionIndex;
using Placements = std::map<InstructionIndex, Placement>;

constexpr InstructionIndex kLongestClause = 64;

// Whether a wait that is already placed completes the producer's place in `queue` along the finding's path.
bool Completes(const isa::Program& program, const Placements& placed, const Finding& finding,
               isa::Queue queue) {
  const isa::CounterRules& rules = isa::RulesFor(program.target);
  int age = -1;
  for (const Finding::Run& run : finding.path) {
    auto next = placed.lower_bound(run.begin);
    for (InstructionIndex i = run.begin; i < run.end; ++i) {
      if (next != placed.end() && next->first == i) {
        const uint8_t count = (next++)->second.wait.count[rules.queues[queue].counter];
        if (age >= 0 && count <= rules.WaitFor(queue, age)) return true;
      }
      age += program[i].Joins(queue) ? 1 : 0;
    }
  }
  return false;
}

isa::Wait StillRequired(const isa::Program& program, const Placements& placed, const Finding& finding) {
  isa::Wait wait = finding.required_wait;
  if (!finding.producer) return wait;
  for (const isa::Ticket ticket : program[*finding.producer].tickets) {
    if (Completes(program, placed, finding, ticket.queue))
      wait.count[isa::RulesFor(program.target).queues[ticket.queue].counter] = isa::kNoWait;
  }
  return wait;
}

// Any instruction on the path changes how much delay is missing.
bool PassesAny(const Placements& placed, const Finding& finding) {
  return std::ranges::any_of(finding.path, [&](const Finding::Run& run) {
    const auto next = placed.lower_bound(&run == finding.path.data() ? run.begin + 1 : run.begin);
    return next != placed.end() && next->first < run.end && next->first != finding.consumer;
  });
}

// No wait may stand within an s_clause. Ahead of it, the clause's own loads are not yet counted.
Placement OutOfClause(const isa::Program& program, const Finding& finding, const Placement& placement) {
  const isa::CounterRules& rules = isa::RulesFor(program.target);
  isa::Wait wait = placement.wait;
  for (InstructionIndex back = 1; back <= std::min(placement.before, kLongestClause); ++back) {
    const InstructionIndex at = placement.before - back;
    const isa::Instruction& instruction = program[at];
    if (instruction.opcode() == isa::Opcode::kClause && !instruction.operands.empty() &&
        back <= instruction.operands[0].value % kLongestClause + 1) {
      return {at, wait, placement.delay};
    }
    if (at == finding.producer || instruction.tickets.empty()) break;
    for (const isa::Ticket ticket : instruction.tickets) {
      uint8_t& count = wait.count[rules.queues[ticket.queue].counter];
      if (count != isa::kNoWait && count > 0) --count;
    }
  }
  return placement;
}

void Add(const Placement& placement, Placements& placed) {
  Placement& merged = placed.try_emplace(placement.before, placement).first->second;
  merged.wait = Strongest(merged.wait, placement.wait);
  // Of two runs of s_nop, the longer.
  if (std::pair(placement.delay.size(), placement.delay) > std::pair(merged.delay.size(), merged.delay))
    merged.delay = placement.delay;
}

}  // namespace

isa::Wait Strongest(isa::Wait a, const isa::Wait& b) {
  for (int counter = 0; counter < isa::kCounters; ++counter)
    a.Require(static_cast<isa::Counter>(counter), b.count[counter]);
  return a;
}

bool IsRepairable(const Finding& finding) {
  const bool concerns_registers = finding.registers.count > 0 || finding.kind == finding::Kind::kWaitStates;
  return finding.space == finding::Space::kRegister && concerns_registers &&
         (finding.required_wait.Any() || !finding.required_instruction.empty());
}

std::vector<Placement> Place(const isa::Program& program, std::span<const Finding> findings) {
  Placements placed;
  for (const Finding& finding : findings) {
    const Placement placement = {.before = finding.wait_before.value_or(finding.consumer),
                                 .wait = StillRequired(program, placed, finding),
                                 .delay = PassesAny(placed, finding) ? "" : finding.required_instruction};
    if (placement.wait.Any() || !placement.delay.empty())
      Add(OutOfClause(program, finding, placement), placed);
  }
  std::vector<Placement> placements;
  placements.reserve(placed.size());
  for (auto& [before, placement] : placed) placements.push_back(std::move(placement));
  return placements;
}

}  // namespace wavegate::repair
