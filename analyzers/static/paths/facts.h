// What is known along a path, and how one kernel's instructions and branches change it.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "analyzers/static/cfg/graph.h"
#include "analyzers/static/paths/argument_facts.h"
#include "analyzers/static/paths/lane_facts.h"
#include "analyzers/static/paths/residue_facts.h"
#include "analyzers/static/paths/scalar_facts.h"
#include "analyzers/static/paths/wave_number.h"

namespace wavegate::paths {

// What copying or comparing one set of facts costs, in steps of a search.
inline constexpr int64_t kFactsCost = 40;

struct Facts {
  ScalarFacts scalars;
  ResidueFacts residues;
  LaneFacts lanes;
  ArgumentFacts arguments;
  // EXEC when the operation being followed was issued, if it was a constant.
  std::optional<uint64_t> issuing_lanes;
  isa::RegisterRange exec;

  void MarkIssue();
  bool ActiveLanesDidNotIssue() const;
  // Keeps what also holds in `other`, and returns whether anything changed.
  bool Join(const Facts& other, bool widen);
  // Whether these facts hold wherever `other` do.
  bool Covers(const Facts& other) const { return !Facts(*this).Join(other, false); }
};

class FactFinder {
 public:
  // Facts about `arguments` keep more paths apart and rule none out, so they are followed only if given.
  FactFinder(const cfg::Graph& graph, WorkItemIds ids, const KernelArguments* arguments = nullptr);

  // Works out the facts at `nodes` and wherever a path to them passes. Most of a GEMM is epilogue, which
  // nothing asks about.
  void Cover(std::span<const cfg::NodeId> nodes);
  std::span<const cfg::NodeId> PredecessorsOf(cfg::NodeId node) const { return predecessors_[node]; }

  // What holds on every path to a covered node's start. Null if no path gets there.
  const Facts* AtStart(cfg::NodeId node) const { return at_start_[node] ? &*at_start_[node] : nullptr; }
  void Execute(isa::InstructionIndex index, Facts& facts) const;
  // Moves the facts along an edge out of `node`. False if they rule it out.
  bool Follow(cfg::NodeId node, cfg::Edge edge, Facts& facts) const;

  // What holds at an entry.
  Facts Start() const;
  void Transfer(cfg::NodeId node, Facts& facts) const;

 private:
  class Solver;

  struct Condition {
    cfg::Expression test;
    bool negated = false;
  };

  void DescribeEffects(WorkItemIds ids);
  void FindRelevantRegisters();
  std::optional<Condition> ConditionOf(cfg::NodeId node) const;

  const cfg::Graph& graph_;
  const isa::RegisterRange exec_;
  std::deque<ScalarEffect> distinct_effects_;
  // By instruction. Null for one that writes no scalar register.
  std::vector<const ScalarEffect*> effects_;
  // By node: the registers that may still decide a branch, a lane mask or a register index. Facts about
  // the others would only keep alike paths apart.
  std::vector<cfg::ScalarSet> relevant_;
  std::vector<absl::InlinedVector<cfg::NodeId, 2>> predecessors_;
  std::vector<std::vector<HeldArgument>> held_arguments_;
  std::vector<bool> is_covered_;
  std::vector<std::optional<Facts>> at_start_;
};

}  // namespace wavegate::paths
