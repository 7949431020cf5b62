// Forward dataflow to a fixed point.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "analyzers/static/cfg/graph.h"

namespace wavegate::cfg {

// Returns the state at the start of each node; it is empty where none arrives. An Analysis has:
//
//   using State = ...;
//   State Start();                            at an entry, and past an opaque edge
//   void Transfer(NodeId, State&);            through the node's instructions
//   bool Join(State& into, const State& from, bool closes_loop);       whether `into` changed
//
// and optionally `bool Follow(NodeId, Edge, State&)`, which narrows the state or rules the edge out.
// Nodes are swept in order, so the work is the graph's size times a small number of sweeps.
template <typename Analysis>
std::vector<std::optional<typename Analysis::State>> Solve(const Graph& graph, Analysis& analysis) {
  using State = typename Analysis::State;
  std::vector<std::optional<State>> states(graph.nodes.size());
  std::vector<bool> dirty(graph.nodes.size());
  bool sweep_again = true;
  const auto arrive = [&](NodeId node, const State& state, bool closes_loop) {
    std::optional<State>& known = states[node];
    if (!known) {
      known = state;
    } else if (!analysis.Join(*known, state, closes_loop)) {
      return;
    }
    dirty[node] = true;
    sweep_again |= closes_loop;
  };
  for (const NodeId entry : graph.entries) arrive(entry, analysis.Start(), false);

  State state;
  while (std::exchange(sweep_again, false)) {
    for (NodeId node = 0; node < graph.nodes.size(); ++node) {
      if (!dirty[node]) continue;
      dirty[node] = false;
      state = *states[node];
      analysis.Transfer(node, state);
      for (const Edge edge : graph.EdgesOf(node)) {
        if (edge.kind == Edge::kOpaque) {
          arrive(edge.to, analysis.Start(), edge.to <= node);
        } else if constexpr (requires { analysis.Follow(node, edge, state); }) {
          State narrowed = state;
          if (analysis.Follow(node, edge, narrowed)) arrive(edge.to, narrowed, edge.to <= node);
        } else {
          arrive(edge.to, state, edge.to <= node);
        }
      }
    }
  }
  return states;
}

}  // namespace wavegate::cfg
