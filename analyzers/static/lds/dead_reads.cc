#include "analyzers/static/lds/dead_reads.h"

#include <algorithm>
#include <utility>

namespace wavegate::lds {
namespace {

using cfg::NodeId;
using isa::InstructionIndex;

// Follows the registers that one read fills.
class Result {
 public:
  Result(const cfg::Graph& graph, InstructionIndex read)
      : graph_(graph), read_(read), registers_((*graph.program)[read].accesses.back().reg) {}

  uint32_t all() const { return (uint64_t{1} << registers_.count) - 1; }

  // Returns whether the instructions use a register of `held`, and takes from `held` those that they
  // overwrite.
  bool IsUsedBy(const cfg::Node& node, InstructionIndex begin, InstructionIndex end, uint32_t& held) const {
    for (InstructionIndex index = begin; index < end && held != 0; ++index) {
      const isa::Instruction& instruction = (*graph_.program)[index];
      for (const isa::RegisterAccess& access : instruction.accesses) {
        const bool is_read = access.mode == isa::RegisterAccess::kRead;
        if (node.mode.banks != 0 || node.mode.IsIndexed(instruction, access)) return true;
        if (!access.reg.Overlaps(registers_)) continue;
        const int low = std::max(access.reg.first - registers_.first, 0);
        const uint32_t touched =
            ((uint64_t{1} << (std::min(access.reg.end(), registers_.end()) - registers_.first)) - 1) >>
            low << low;
        if (is_read && (touched & held) != 0) return true;
        if (!is_read && access.halves == isa::kBothHalves && !node.mode.Skips(instruction)) held &= ~touched;
      }
    }
    return false;
  }

  bool Holds(const cfg::Node& node) const { return read_ >= node.begin && read_ < node.end; }

 private:
  const cfg::Graph& graph_;
  const InstructionIndex read_;
  const isa::RegisterRange registers_;
};

}  // namespace

DeadReads::Uses DeadReads::Find(InstructionIndex read) const {
  const Result result(graph_, read);
  const size_t nodes = graph_.nodes.size();
  Uses uses{std::vector<bool>(nodes), std::vector<bool>(nodes)};
  // Forwards: which registers still hold the result at each node's start.
  std::vector<uint32_t> held_at(nodes);
  std::vector<bool> uses_it(nodes);
  std::vector<bool> passes_it_on(nodes);
  std::vector<NodeId> work;
  const auto leave = [&](NodeId id, uint32_t held, bool was_used) {
    for (const cfg::Edge edge : graph_.EdgesOf(id)) {
      const bool is_news = (held & ~held_at[edge.to]) != 0 || (was_used && !uses.before[edge.to]);
      held_at[edge.to] |= held;
      if (was_used) uses.before[edge.to] = true;
      if (is_news) work.push_back(edge.to);
    }
  };
  for (NodeId id = 0; id < nodes; ++id) {
    const cfg::Node& node = graph_.nodes[id];
    uint32_t held = result.all();
    if (!result.Holds(node)) continue;
    const bool is_used = result.IsUsedBy(node, read + 1, node.end, held);
    leave(id, held, is_used);
  }
  while (!work.empty()) {
    const NodeId id = work.back();
    work.pop_back();
    const cfg::Node& node = graph_.nodes[id];
    uint32_t held = held_at[id];
    uses_it[id] = result.IsUsedBy(node, node.begin, node.end, held);
    passes_it_on[id] = held != 0;
    if (!result.Holds(node)) leave(id, held, uses.before[id] || uses_it[id]);
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto id = static_cast<NodeId>(nodes); id-- > 0;) {
      const auto leads_to_use = [&](cfg::Edge edge) {
        return uses_it[edge.to] || (passes_it_on[edge.to] && uses.after[edge.to]);
      };
      if (uses.after[id] || std::ranges::none_of(graph_.EdgesOf(id), leads_to_use)) continue;
      uses.after[id] = changed = true;
    }
  }
  for (NodeId id = 0; id < nodes; ++id) {
    if (uses_it[id]) uses.before[id] = true;
    if (!passes_it_on[id] && !result.Holds(graph_.nodes[id])) uses.after[id] = false;
  }
  return uses;
}

bool DeadReads::IsUnused(InstructionIndex read, NodeId node, InstructionIndex through) {
  const isa::Instruction& instruction = (*graph_.program)[read];
  if (instruction.destinations == 0) return false;
  auto found = uses_.find(read);
  if (found == uses_.end()) found = uses_.emplace(read, Find(read)).first;
  const Uses& uses = found->second;
  const cfg::Node& at = graph_.nodes[node];
  const Result result(graph_, read);
  if (!result.Holds(at) || through < read) return !uses.before[node] && !uses.after[node];
  uint32_t held = result.all();
  return !result.IsUsedBy(at, read + 1, at.end, held) && (held == 0 || !uses.after[node]);
}

}  // namespace wavegate::lds
