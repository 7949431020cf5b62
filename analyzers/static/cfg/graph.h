// The control-flow graph of one kernel.
//
// A node is a basic block in one calling context and one Mode. A function's blocks therefore appear once
// per call site and return to that site alone, and an analysis needs no notion of calls or of modes that
// change. Nodes share their block's instructions, so a copy is cheap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "analyzers/isa/program.h"
#include "analyzers/static/cfg/mode.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::cfg {

using NodeId = uint32_t;

struct Edge {
  enum Kind : uint8_t {
    kAlways,
    kIfTrue,   // The branch is taken, or s_setvskip starts skipping.
    kIfFalse,  // It is not.
    kOpaque,   // Passes through code that is not modelled, so nothing known before it holds after it.
  };
  NodeId to;
  Kind kind;
};

struct Node {
  isa::InstructionIndex begin, end;
  // Nodes with the same instructions and mode share a number, below Graph::blocks.
  uint32_t block;
  Mode mode;
  uint32_t first_edge, edge_count;
};

struct Graph {
  const isa::Program* program = nullptr;
  // Reachable nodes in reverse post-order: only an edge that closes a loop leads to an earlier node.
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::vector<NodeId> entries;
  uint32_t blocks = 0;
  // What can be reached but not followed.
  std::vector<finding::Gap> gaps;

  bool HasExpertScheduling() const {
    return std::ranges::any_of(nodes, [](const Node& node) { return node.mode.expert_scheduling; });
  }

  std::span<const Edge> EdgesOf(NodeId node) const {
    return std::span(edges).subspan(nodes[node].first_edge, nodes[node].edge_count);
  }
};

// A snippet may run off its end or return to a caller that is not there; in a kernel either is a gap.
Graph BuildGraph(const isa::Program& program, bool is_snippet);

}  // namespace wavegate::cfg
