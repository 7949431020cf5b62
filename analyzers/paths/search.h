// Follows one operation from its issue along every path, until it can do no more harm.
//
// A first search takes every edge. Only if it finds something, a second one carries Facts and leaves out
// the edges that they rule out. Paths are kept apart while the operation's own state differs, so the branch
// that decided whether it was waited for stays correlated with later ones. A finding is dropped only when
// the second search has covered every path; if that runs out of steps, the first one's findings stand.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analyzers/cfg/graph.h"
#include "analyzers/finding/finding.h"
#include "analyzers/paths/suspects.h"
#include "analyzers/paths/tracker.h"

namespace wavegate::paths {

class FactFinder;

class Search {
 public:
  explicit Search(const cfg::Graph& graph);
  ~Search();

  const cfg::Graph& graph() const { return graph_; }

  // Follows the operations that `producers` issue.
  void Run(const Tracker& tracker, const Producers& producers, finding::Findings& out);

  // Follows the operations that a SuspectFinder cannot clear.
  template <typename ConcreteTracker>
  void Run(const ConcreteTracker& tracker, finding::Findings& out) {
    Run(tracker, SuspectFinder(graph_, tracker).Run(), out);
  }

 private:
  const FactFinder& fact_finder();

  const cfg::Graph& graph_;
  std::unique_ptr<FactFinder> fact_finder_;
  // Instructions that each kind of search may still visit. Both are in proportion to the kernel's length.
  int64_t plain_steps_;
  int64_t refined_steps_;
};

}  // namespace wavegate::paths
