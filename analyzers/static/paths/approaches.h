// Parts the facts at a node by the way that it was reached, over the last few blocks.
//
// FactFinder joins paths where they meet, so it forgets that the branch which set a count also decides a
// later one, and how far a short counted loop can step an index.
#pragma once

#include <map>
#include <vector>

#include "analyzers/static/paths/facts.h"

namespace wavegate::paths {

inline constexpr size_t kMostApproaches = 24;

class Approaches {
 public:
  Approaches(const cfg::Graph& graph, const FactFinder& finder) : graph_(graph), finder_(finder) {}

  // On every path to a covered node's start, one of these holds. The work is taken from `steps`.
  const std::vector<Facts>& To(cfg::NodeId node, int64_t& steps);

 private:
  // The facts at each of the nodes that lead most directly to one.
  using Region = std::map<cfg::NodeId, std::vector<Facts>>;
  using Work = std::multimap<cfg::NodeId, Facts>;

  Region RegionBefore(cfg::NodeId node) const;
  void Leave(cfg::NodeId node, Facts facts, Region& region, Work& work, int64_t& steps) const;

  const cfg::Graph& graph_;
  const FactFinder& finder_;
  std::map<cfg::NodeId, std::vector<Facts>> known_;
};

}  // namespace wavegate::paths
