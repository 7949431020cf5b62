// Follows one operation from its issue along every path, until it can do no more harm.
//
// A first search takes every edge. As soon as it finds something, a second one carries Facts and leaves out
// the edges that they rule out. Paths are kept apart while the operation's own state differs, so the branch
// that decided whether it was waited for stays correlated with later ones. An error or a gap that remains
// earns a third search, which also keeps apart the ways that lead to the operation. A finding is dropped only
// when a search has covered every path; if one runs out of steps, the findings of the one before stand.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analyzers/static/cfg/graph.h"
#include "analyzers/static/paths/suspects.h"
#include "analyzers/static/paths/tracker.h"
#include "analyzers/static/paths/wave_number.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::paths {

class Approaches;
class FactFinder;
struct KernelArguments;

// The nodes in which a producer issues its operation.
struct Issue {
  isa::InstructionIndex producer;
  std::vector<cfg::NodeId> nodes;
};

class Search {
 public:
  // With `arguments`, an error says what it needs of them.
  Search(const cfg::Graph& graph, WorkItemIds ids, const KernelArguments* arguments = nullptr);
  ~Search();

  const cfg::Graph& graph() const { return graph_; }

  // Follows the operations that `producers` issue, and stops early once it has `enough` findings.
  void Run(const Tracker& tracker, const Producers& producers, finding::Findings& out,
           size_t enough = SIZE_MAX);

  // Follows the operations that a SuspectFinder cannot clear.
  template <typename ConcreteTracker>
  void Run(const ConcreteTracker& tracker, finding::Findings& out, size_t enough = SIZE_MAX) {
    Run(tracker, SuspectFinder(graph_, tracker).Run(), out, enough);
  }

 private:
  // Follows the operation of the first of `issues`. Returns whether every path was covered.
  bool Follow(const Tracker& tracker, std::span<const Issue> issues, finding::Findings& out);
  // `found` are of the first of `issues`.
  void AddConditions(const Tracker& tracker, std::span<const Issue> issues,
                     std::span<finding::Finding> found);
  // Readies the facts for the first of `issues` and, so that it is done once, for the others.
  void PrepareFacts(std::span<const Issue> issues);

  const cfg::Graph& graph_;
  const WorkItemIds ids_;
  const KernelArguments* const arguments_;
  // These are made when first needed.
  std::unique_ptr<FactFinder> finder_;
  std::unique_ptr<FactFinder> argument_finder_;
  std::unique_ptr<Approaches> approaches_;
  // Instructions that each kind of search may still visit. They are in proportion to the kernel's length.
  int64_t plain_steps_;
  int64_t refined_steps_;
  int64_t path_sensitive_steps_;
  int64_t condition_steps_;
  int upheld_errors_ = 0;
  bool has_facts_for_run_ = false;
};

}  // namespace wavegate::paths
