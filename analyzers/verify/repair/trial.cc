#include "analyzers/verify/repair/trial.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_split.h"
#include "analyzers/isa/parse.h"
#include "analyzers/verify/repair/barriers.h"
#include "analyzers/verify/repair/path_index.h"

namespace wavegate::repair {
namespace {

using finding::Finding;
using isa::InstructionIndex;
using Placements = std::map<InstructionIndex, Placement>;

// A program with placements in it. They take no bytes and have the address of the instruction that they go
// ahead of, so that every branch keeps its distance and lands on them.
class Patched {
 public:
  Patched(const isa::Program& original, const Placements& placements, bool is_snippet)
      : program_{.target = original.target, .wave_size = original.wave_size} {
    std::vector<InstructionIndex> starts;
    for (InstructionIndex index = 0; index < original.size(); ++index) {
      starts.push_back(program_.size());
      if (const auto found = placements.find(index); found != placements.end()) {
        const std::string text = found->second.Text(original.target);
        for (const auto line : absl::StrSplit(text, '\n', absl::SkipEmpty()))
          program_.instructions.push_back(&Parse(std::string(line)));
        if (found->second.wait.Any()) waits_.push_back(starts.back());
      }
      program_.instructions.push_back(original.instructions[index]);
      program_.addresses.resize(program_.size(), original.addresses[index]);
      origins_.resize(program_.size(), index);
    }
    for (const InstructionIndex entry : original.entries) program_.entries.push_back(starts[entry]);
    graph_ = cfg::BuildGraph(program_, is_snippet);
  }
  Patched(const Patched&) = delete;
  Patched& operator=(const Patched&) = delete;

  const cfg::Graph& graph() const { return graph_; }
  std::span<const InstructionIndex> waits() const { return waits_; }
  InstructionIndex Origin(InstructionIndex index) const { return origins_[index]; }

 private:
  const isa::Instruction& Parse(const std::string& text) {
    const auto [entry, is_new] = parsed_.try_emplace(text);
    if (is_new) {
      entry->second = isa::ParseInstruction(text, 4, program_.target, program_.wave_size);
      entry->second.size = 0;
    }
    return entry->second;
  }

  std::map<std::string, isa::Instruction> parsed_;
  isa::Program program_;
  std::vector<InstructionIndex> origins_;
  std::vector<InstructionIndex> waits_;
  cfg::Graph graph_;
};

class Planner {
 public:
  Planner(const cfg::Graph& graph, std::vector<Finding> findings, const Checks& checks, const Method& method)
      : original_(graph), checks_(checks), method_(method), findings_(std::move(findings)) {
    for (const Finding& finding : findings_) given_.insert(KeyOf(finding));
  }

  Plan Run() && {
    for (int round = 0; round < method_.most_rounds && PlaceMore(); ++round) {
      patched_ = std::make_unique<Patched>(*original_.program, plan_.placements, checks_.options.is_snippet);
      Analysis analysis = Analyse(patched_->graph(), checks_);
      findings_ = std::move(analysis.findings);
      plan_.is_lds_decided = analysis.lds_gaps == 0;
      if (method_.keeps_to_given)
        std::erase_if(findings_, [&](const Finding& one) { return !given_.contains(OriginalKey(one)); });
    }
    for (const Finding& finding : findings_) {
      plan_.removed_by.erase(OriginalKey(finding));
      plan_.left.insert(OriginalKey(finding));
    }
    return std::move(plan_);
  }

 private:
  InstructionIndex Origin(InstructionIndex index) const { return patched_ ? patched_->Origin(index) : index; }

  finding::Key OriginalKey(const Finding& finding) const {
    return {Origin(finding.consumer), finding.producer ? Origin(*finding.producer) : finding.producer,
            finding.kind};
  }

  Placement& At(InstructionIndex index) {
    return plan_.placements.try_emplace(Origin(index), Placement{Origin(index)}).first->second;
  }

  // Returns whether anything changed.
  bool PlaceMore() {
    const cfg::Graph& graph = patched_ ? patched_->graph() : original_;
    bool changed = false;
    for (const Placement& more : Place(graph, findings_, method_.aim,
                                       patched_ ? patched_->waits() : std::span<const InstructionIndex>())) {
      Placement& placement = At(more.before);
      changed |= !Implies(placement.wait, more.wait) || !more.delay.empty();
      placement.wait.Require(more.wait);
      if (!more.delay.empty()) placement.delay += (placement.delay.empty() ? "" : "\n") + more.delay;
      for (const size_t served : more.serves)
        plan_.removed_by[OriginalKey(findings_[served])] = placement.before;
    }
    if (!checks_.adds_barriers) return changed;
    for (const InstructionIndex place : PlaceBarriers(graph, findings_))
      changed |= !std::exchange(At(place).barrier, true);
    return changed;
  }

  const cfg::Graph& original_;
  const Checks& checks_;
  const Method& method_;
  std::set<finding::Key> given_;
  std::unique_ptr<Patched> patched_;
  // Of `patched_`, once there is one.
  std::vector<Finding> findings_;
  Plan plan_;
};

}  // namespace

Plan PlanRepair(const cfg::Graph& graph, std::vector<Finding> findings, const Checks& checks,
                const Method& method) {
  return Planner(graph, std::move(findings), checks, method).Run();
}

}  // namespace wavegate::repair
