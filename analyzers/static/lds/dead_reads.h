// Tells a prefetch from LDS that nothing uses, as on a pipelined loop's last trip. Whatever it reads is
// harmless.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzers/static/cfg/graph.h"

namespace wavegate::lds {

class DeadReads {
 public:
  explicit DeadReads(const cfg::Graph& graph) : graph_(graph) {}

  // Whether the result of the read's latest execution is unused on every path that leads from there through
  // the instruction `through` of node `node`.
  bool IsUnused(isa::InstructionIndex read, cfg::NodeId node, isa::InstructionIndex through);

 private:
  // By node.
  struct Uses {
    std::vector<bool> before;  // Some path from the read to the node's start uses the result.
    std::vector<bool> after;   // Some path from its end does, before the result is overwritten.
  };

  Uses Find(isa::InstructionIndex read) const;

  const cfg::Graph& graph_;
  absl::flat_hash_map<isa::InstructionIndex, Uses> uses_;
};

}  // namespace wavegate::lds
