#include "analyzers/static/paths/approaches.h"

#include <algorithm>
#include <set>
#include <utility>

namespace wavegate::paths {
namespace {

using cfg::NodeId;

constexpr size_t kRegionNodes = 16;

// Returns what the node has yet to pass on, if anything.
const Facts* Add(const Facts& facts, std::vector<Facts>& known) {
  if (std::ranges::any_of(known, [&](const Facts& earlier) { return earlier.Covers(facts); })) return nullptr;
  if (known.size() < kMostApproaches) return &known.emplace_back(facts);
  known.back().Join(facts, true);
  return &known.back();
}

}  // namespace

Approaches::Region Approaches::RegionBefore(NodeId node) const {
  Region region{{node, {}}};
  std::vector<NodeId> nearest_first{node};
  for (size_t i = 0; i < nearest_first.size(); ++i) {
    for (const NodeId before : finder_.PredecessorsOf(nearest_first[i])) {
      if (region.size() == kRegionNodes) return region;
      if (region.try_emplace(before).second) nearest_first.push_back(before);
    }
  }
  return region;
}

void Approaches::Leave(NodeId node, Facts facts, Region& region, Work& work, int64_t& steps) const {
  steps -= graph_.nodes[node].end - graph_.nodes[node].begin;
  finder_.Transfer(node, facts);
  for (const cfg::Edge edge : graph_.EdgesOf(node)) {
    const auto next = region.find(edge.to);
    if (next == region.end()) continue;
    steps -= kFactsCost * (1 + std::ssize(next->second));
    const bool is_opaque = edge.kind == cfg::Edge::kOpaque;
    Facts narrowed = is_opaque ? finder_.Start() : facts;
    if (!is_opaque && !finder_.Follow(node, edge, narrowed)) continue;
    if (const Facts* fresh = Add(narrowed, next->second)) work.emplace(edge.to, *fresh);
  }
}

const std::vector<Facts>& Approaches::To(NodeId node, int64_t& steps) {
  const auto [found, is_new] = known_.try_emplace(node);
  if (!is_new) return found->second;
  Region region = RegionBefore(node);
  Work work;
  std::set<NodeId> outside;
  for (auto& [inside, known] : region) {
    if (std::ranges::count(graph_.entries, inside) != 0)
      work.emplace(inside, known.emplace_back(finder_.Start()));
    for (const NodeId before : finder_.PredecessorsOf(inside)) {
      if (!region.contains(before) && finder_.AtStart(before) != nullptr) outside.insert(before);
    }
  }
  for (const NodeId before : outside) Leave(before, *finder_.AtStart(before), region, work, steps);
  while (!work.empty() && steps > 0) {
    auto next = work.extract(work.begin());
    Leave(next.key(), std::move(next.mapped()), region, work, steps);
  }
  return found->second = work.empty() ? std::move(region[node]) : std::vector{*finder_.AtStart(node)};
}

}  // namespace wavegate::paths
