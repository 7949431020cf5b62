#include "analyzers/static/paths/suspects.h"

namespace wavegate::paths {

Producers AllProducers(const cfg::Graph& graph, const Tracker& tracker) {
  Producers producers;
  std::vector<bool> seen(graph.blocks);
  for (const cfg::Node& node : graph.nodes) {
    if (seen[node.block]) continue;
    seen[node.block] = true;
    for (isa::InstructionIndex index = node.begin; index < node.end; ++index) {
      if (tracker.Issues({index, (*graph.program)[index], node.mode})) producers.push_back(index);
    }
  }
  std::ranges::sort(producers);
  producers.erase(std::unique(producers.begin(), producers.end()), producers.end());
  return producers;
}

}  // namespace wavegate::paths
