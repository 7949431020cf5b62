// What each wait is there for, found by walking outwards from it.
//
//   const WaitReach reach(graph);
//   if (const auto cover = reach.NearestCover(wait)) Report(cover->load, cover->instructions);
//
// The walks follow every edge of the graph, even those that no run can take together, and do not count on
// back-pressure. So they may take a wait for needed when it is not, but never the reverse.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzers/static/cfg/graph.h"

namespace wavegate::inspect {

struct Cover {
  isa::InstructionIndex load;
  // Between the load and the wait.
  uint32_t instructions;
  uint32_t matrix_instructions;
};

class WaitReach {
 public:
  // `graph` must outlive it.
  explicit WaitReach(const cfg::Graph& graph);

  // The waits on counters that can be reached, in address order.
  std::vector<isa::InstructionIndex> Waits() const;

  // The nearest operation that the wait completes. Empty if it completes none on any path.
  std::optional<Cover> NearestCover(isa::InstructionIndex wait) const;

  // The weakest wait that does the job of this one, if every other wait stays as it is.
  isa::Wait Weakest(isa::InstructionIndex wait) const;

 private:
  class Pending;

  std::optional<Cover> NearestIn(isa::InstructionIndex wait, isa::Queue queue) const;
  Pending PendingAt(isa::InstructionIndex wait, isa::Queue queue) const;
  uint8_t YoungestNeeded(isa::InstructionIndex wait, isa::Queue queue, const Pending& pending) const;

  const cfg::Graph& graph_;
  const isa::Program& program_;
  const isa::CounterRules& rules_;
  // By node: the edges that lead to it, each reversed.
  std::vector<std::vector<cfg::Edge>> predecessors_;
  // By instruction: for a wait, the nodes that hold it.
  std::vector<std::vector<cfg::NodeId>> nodes_of_;
};

}  // namespace wavegate::inspect
