#include "analyzers/verify/flow/divergence.h"

#include <algorithm>

#include "analyzers/verify/flow/origins.h"

namespace wavegate::flow {
namespace {

using isa::InstructionIndex;

// What a divergent stretch of code computes may make a later branch diverge, and so on.
constexpr int kMostRounds = 8;

struct Jump {
  InstructionIndex from, to;

  // The instructions that it may skip or repeat.
  InstructionIndex begin() const { return std::min(from + 1, to); }
  InstructionIndex end() const { return std::max(from + 1, to); }
};

// A wave that ends counts in no barrier, so a jump to the end is left out.
std::vector<Jump> JumpsOf(const cfg::Graph& graph) {
  const isa::Program& program = *graph.program;
  std::vector<Jump> jumps;
  for (cfg::NodeId id = 0; id < graph.nodes.size(); ++id) {
    const InstructionIndex last = graph.nodes[id].end - 1;
    for (const cfg::Edge edge : graph.EdgesOf(id)) {
      const InstructionIndex to = graph.nodes[edge.to].begin;
      if (to != last + 1 && program[to].flow != isa::Flow::kEnd) jumps.push_back({last, to});
    }
  }
  return jumps;
}

}  // namespace

std::vector<bool> MayDiverge(const cfg::Graph& graph) {
  const std::vector<Jump> jumps = JumpsOf(graph);
  std::vector<bool> diverges(graph.program->size());
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<Origins> origins = OriginsOfOperands(graph, diverges);
    if (origins.empty()) break;
    // Waves that have parted stay apart for as far as any jump that one of them may take.
    std::vector<int> opened(diverges.size() + 1);
    for (const Jump jump : jumps) {
      if ((origins[jump.from] & kWave) == 0 && !diverges[jump.from]) continue;
      ++opened[jump.begin()];
      --opened[jump.end()];
    }
    std::vector<bool> wider(diverges.size());
    int depth = 0;
    for (size_t index = 0; index < wider.size(); ++index) {
      depth += opened[index];
      wider[index] = depth > 0;
    }
    if (wider == diverges) return diverges;
    diverges = std::move(wider);
  }
  diverges.assign(diverges.size(), true);
  return diverges;
}

}  // namespace wavegate::flow
