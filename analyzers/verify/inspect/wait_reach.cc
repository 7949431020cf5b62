// Ages here are ages at the wait under study. It completes those of its count and above, unless an earlier
// wait already has: the youngest age that is complete without it is the horizon.
#include "analyzers/verify/inspect/wait_reach.h"

#include <algorithm>
#include <array>
#include <functional>
#include <queue>
#include <tuple>

#include "absl/container/flat_hash_set.h"

namespace wavegate::inspect {
namespace {

using cfg::NodeId;
using isa::InstructionIndex;
using isa::kNoWait;
using isa::MemoryAction;

std::vector<isa::Queue> QueuesAwaited(const isa::CounterRules& rules, const isa::Instruction& wait) {
  std::vector<isa::Queue> queues;
  for (const auto& joined : rules.events) {
    for (const isa::Queue queue : joined) {
      if (rules.LeastAgeCompleted(wait.wait, queue) != kNoWait && std::ranges::count(queues, queue) == 0)
        queues.push_back(queue);
    }
  }
  return queues;
}

// Whether a load may have to be complete by `instruction` for a reason other than its register: another
// wave or a later store may change what it reads. LDS operations keep their order among themselves.
bool OrdersMemory(const isa::Instruction& instruction, isa::Queue queue) {
  if (instruction.barrier != isa::Barrier::kNone || instruction.family <= isa::Family::kUnsupported)
    return true;
  if (instruction.event == isa::Event::kMessage) return true;
  return instruction.memory != MemoryAction::kNone && instruction.memory != MemoryAction::kLoad &&
         (instruction.family != isa::Family::kLds || queue != isa::kLdsQueue);
}

}  // namespace

// The operations that only the wait completes.
class WaitReach::Pending {
 public:
  Pending() { by_register_.fill(kNoWait); }

  void Add(const isa::Instruction& instruction, cfg::Mode mode, uint8_t age) {
    youngest_ = std::min(youngest_, age);
    if (instruction.memory != MemoryAction::kLoad) return AddUnknown(age);
    for (const isa::RegisterAccess& access : instruction.accesses) {
      if (access.mode != isa::RegisterAccess::kLateResult) continue;
      const isa::RegisterRange range = mode.Registers(access);
      for (int reg = range.first; reg < range.end(); ++reg)
        by_register_[reg] = std::min(by_register_[reg], age);
    }
  }

  // Nothing tells who relies on it, as with a store.
  void AddUnknown(uint8_t age) {
    youngest_ = std::min(youngest_, age);
    youngest_unknown_ = std::min(youngest_unknown_, age);
  }

  uint8_t youngest() const { return youngest_; }
  uint8_t youngest_unknown() const { return youngest_unknown_; }

  uint8_t YoungestNeededBy(const isa::Instruction& instruction, cfg::Mode mode, isa::Queue queue) const {
    if (OrdersMemory(instruction, queue)) return youngest_;
    uint8_t age = kNoWait;
    for (const isa::RegisterAccess& access : instruction.accesses) {
      if (mode.IsIndexed(instruction, access)) return youngest_;
      const isa::RegisterRange range = mode.Registers(access);
      for (int reg = range.first; reg < range.end(); ++reg) age = std::min(age, by_register_[reg]);
    }
    return age;
  }

 private:
  std::array<uint8_t, isa::kRegisters> by_register_;
  uint8_t youngest_ = kNoWait;
  uint8_t youngest_unknown_ = kNoWait;
};

WaitReach::WaitReach(const cfg::Graph& graph)
    : graph_(graph),
      program_(*graph.program),
      rules_(isa::RulesFor(program_.target)),
      predecessors_(graph.nodes.size()),
      nodes_of_(program_.size()) {
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    for (const cfg::Edge edge : graph.EdgesOf(node)) predecessors_[edge.to].push_back({node, edge.kind});
    for (InstructionIndex i = graph.nodes[node].begin; i < graph.nodes[node].end; ++i) {
      if (program_[i].wait.Any()) nodes_of_[i].push_back(node);
    }
  }
}

std::vector<InstructionIndex> WaitReach::Waits() const {
  std::vector<InstructionIndex> waits;
  for (InstructionIndex i = 0; i < program_.size(); ++i) {
    if (!nodes_of_[i].empty()) waits.push_back(i);
  }
  return waits;
}

std::optional<Cover> WaitReach::NearestCover(InstructionIndex wait) const {
  std::optional<Cover> nearest;
  for (const isa::Queue queue : QueuesAwaited(rules_, program_[wait])) {
    const std::optional<Cover> cover = NearestIn(wait, queue);
    if (cover && (!nearest || cover->instructions < nearest->instructions)) nearest = cover;
  }
  return nearest;
}

// Dijkstra's search, backwards.
std::optional<Cover> WaitReach::NearestIn(InstructionIndex wait, isa::Queue queue) const {
  struct Step {
    uint32_t instructions, matrix_instructions;
    NodeId node;
    InstructionIndex end;
    int age;
    auto operator<=>(const Step&) const = default;
  };
  const int count = rules_.LeastAgeCompleted(program_[wait].wait, queue);
  std::priority_queue<Step, std::vector<Step>, std::greater<>> steps;
  for (const NodeId node : nodes_of_[wait]) steps.push({0, 0, node, wait, 0});
  absl::flat_hash_set<std::tuple<NodeId, InstructionIndex, int>> seen;
  std::optional<Cover> nearest;
  while (!steps.empty() && (!nearest || steps.top().instructions < nearest->instructions)) {
    Step step = steps.top();
    steps.pop();
    if (!seen.emplace(step.node, step.end, step.age).second) continue;
    const cfg::Node& node = graph_.nodes[step.node];
    for (; step.end > node.begin; --step.end, ++step.instructions) {
      const isa::Instruction& instruction = program_[step.end - 1];
      if (node.mode.Skips(instruction)) continue;
      if (instruction.Joins(queue) && step.age++ == count) {
        if (!nearest || step.instructions < nearest->instructions)
          nearest = {step.end - 1, step.instructions, step.matrix_instructions};
        break;
      }
      if (step.age + rules_.LeastAgeCompleted(instruction.wait, queue) <= count) break;
      step.matrix_instructions += instruction.family == isa::Family::kMatrix ? 1 : 0;
    }
    if (step.end > node.begin) continue;
    for (const cfg::Edge edge : predecessors_[step.node]) {
      steps.push({step.instructions, step.matrix_instructions, edge.to, graph_.nodes[edge.to].end, step.age});
    }
  }
  return nearest;
}

WaitReach::Pending WaitReach::PendingAt(InstructionIndex wait, isa::Queue queue) const {
  using Step = std::tuple<NodeId, InstructionIndex, int, int>;  // Ends with the next age and the horizon.
  const int count = rules_.LeastAgeCompleted(program_[wait].wait, queue);
  const auto [counter, ordered] = rules_.queues[queue];
  const int oldest = rules_.counters[counter].limit - 1;
  std::vector<Step> steps;
  for (const NodeId node : nodes_of_[wait]) steps.emplace_back(node, wait, 0, kNoWait);
  absl::flat_hash_set<Step> seen;
  Pending pending;
  while (!steps.empty()) {
    auto [id, end, age, horizon] = steps.back();
    steps.pop_back();
    const cfg::Node& node = graph_.nodes[id];
    for (; end > node.begin && horizon > std::max(age, count); --end) {
      const isa::Instruction& instruction = program_[end - 1];
      if (node.mode.Skips(instruction)) continue;
      if (instruction.Joins(queue)) {
        if (age >= count) pending.Add(instruction, node.mode, age);
        if (ordered && age < oldest) ++age;
      }
      horizon = std::min(horizon, age + rules_.LeastAgeCompleted(instruction.wait, queue));
    }
    if (horizon <= std::max(age, count)) continue;
    for (const cfg::Edge edge : predecessors_[id]) {
      if (edge.kind == cfg::Edge::kOpaque) pending.AddUnknown(count);
      const Step next(edge.to, graph_.nodes[edge.to].end, age, horizon);
      if (seen.insert(next).second) steps.push_back(next);
    }
  }
  return pending;
}

// Walks on as if the wait were not there, until later waits have completed all that it does.
uint8_t WaitReach::YoungestNeeded(InstructionIndex wait, isa::Queue queue, const Pending& pending) const {
  using Step =
      std::tuple<NodeId, InstructionIndex, int, int>;  // Ends with the operations since and the horizon.
  const int limit = rules_.counters[rules_.queues[queue].counter].limit;
  std::vector<Step> steps;
  for (const NodeId node : nodes_of_[wait]) steps.emplace_back(node, wait + 1, 0, kNoWait);
  absl::flat_hash_set<Step> seen;
  uint8_t needed = pending.youngest_unknown();
  while (!steps.empty() && needed > pending.youngest()) {
    auto [id, at, issued, horizon] = steps.back();
    steps.pop_back();
    const cfg::Node& node = graph_.nodes[id];
    for (; at < node.end && horizon > pending.youngest(); ++at) {
      const isa::Instruction& instruction = program_[at];
      // Around a loop, the wait must not vouch for itself.
      if (node.mode.Skips(instruction) || at == wait) continue;
      if (const int count = rules_.LeastAgeCompleted(instruction.wait, queue); count != kNoWait)
        horizon = std::min(horizon, count - issued);
      const uint8_t age = pending.YoungestNeededBy(instruction, node.mode, queue);
      if (age < horizon) needed = std::min(needed, age);
      if (instruction.Joins(queue) && issued < limit) ++issued;
    }
    if (horizon <= pending.youngest()) continue;
    if (node.edge_count == 0) needed = pending.youngest();
    for (const cfg::Edge edge : graph_.EdgesOf(id)) {
      if (edge.kind == cfg::Edge::kOpaque) needed = pending.youngest();
      const Step next(edge.to, graph_.nodes[edge.to].begin, issued, horizon);
      if (seen.insert(next).second) steps.push_back(next);
    }
  }
  return needed;
}

isa::Wait WaitReach::Weakest(InstructionIndex wait) const {
  isa::Wait weakest;
  // These two guard sources, which no queue tracks.
  for (const isa::Counter counter : {isa::kExpCnt, isa::kXCnt})
    weakest.count[counter] = program_[wait].wait.count[counter];
  for (const isa::Queue queue : QueuesAwaited(rules_, program_[wait])) {
    weakest.Require(rules_.queues[queue].counter, YoungestNeeded(wait, queue, PendingAt(wait, queue)));
  }
  return weakest;
}

}  // namespace wavegate::inspect
