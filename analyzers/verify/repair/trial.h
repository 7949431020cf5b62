// Repairs machine code in memory, to learn which edits it needs and whether they work.
//
//   const Plan plan = PlanRepair(graph, Analyse(graph, checks).findings, checks, {});
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analyzers/static/cfg/graph.h"
#include "analyzers/verify/repair/checks.h"
#include "analyzers/verify/repair/placement.h"

namespace wavegate::repair {

struct Method {
  Aim aim = Aim::kFewestEdits;
  int most_rounds = 32;
  // Findings that only a later analysis has are left alone.
  bool keeps_to_given = false;
};

struct Plan {
  // By the instruction that each goes ahead of.
  std::map<isa::InstructionIndex, Placement> placements;
  // Which of them removes each finding. One that the last analysis still had is absent.
  std::map<finding::Key, isa::InstructionIndex> removed_by;
  // Those of the last analysis.
  std::set<finding::Key> left;
  // The last analysis left no LDS access unchecked.
  bool is_lds_decided = false;
};

// Each round places edits, and analyses the program with them.
Plan PlanRepair(const cfg::Graph& graph, std::vector<finding::Finding> findings, const Checks& checks,
                const Method& method);

}  // namespace wavegate::repair
