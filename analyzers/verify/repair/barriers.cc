#include "analyzers/verify/repair/barriers.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "analyzers/verify/flow/divergence.h"

namespace wavegate::repair {
namespace {

using isa::InstructionIndex;
using Places = std::set<InstructionIndex>;

// Whether one of them lies after `first`, and no later than `last`.
bool AnyBetween(const Places& places, InstructionIndex first, InstructionIndex last) {
  const auto next = places.upper_bound(first);
  return next != places.end() && *next <= last;
}

class Chooser {
 public:
  explicit Chooser(const cfg::Graph& graph) : diverges_(flow::MayDiverge(graph)) {
    const isa::Program& program = *graph.program;
    for (InstructionIndex index = 0; index < program.size(); ++index) {
      if (program[index].barrier == isa::Barrier::kFull || program[index].barrier == isa::Barrier::kWait)
        barriers_.insert(index);
      const std::optional<InstructionIndex> target =
          program[index].HasBranchOffset() ? program.BranchTarget(index) : std::nullopt;
      if (target && *target <= index) loops_.emplace_back(*target, index);
    }
  }

  // `first` comes before `last` in the code.
  void Separate(InstructionIndex first, InstructionIndex last) {
    // If a barrier lies between them already, it is the next trip round a loop that races.
    const auto loop = std::ranges::find_if(
        loops_, [&](const auto& one) { return one.first <= first && last <= one.second; });
    if (AnyBetween(barriers_, first, last) && loop != loops_.end()) {
      if (!AnyBetween(chosen_, last, loop->second)) ChooseWithin(loop->first, first);
    } else {
      ChooseWithin(first + 1, last);
    }
  }

  Places chosen() && { return std::move(chosen_); }

 private:
  void ChooseWithin(InstructionIndex earliest, InstructionIndex latest) {
    if (chosen_.contains(earliest) || AnyBetween(chosen_, earliest, latest)) return;
    InstructionIndex place = latest;
    while (place > earliest && diverges_[place]) --place;
    if (!diverges_[place] && !barriers_.contains(place - 1)) chosen_.insert(place);
  }

  const std::vector<bool> diverges_;
  Places barriers_;
  // The first and the last instruction of each, in the order of their ends: an inner loop comes first.
  std::vector<std::pair<InstructionIndex, InstructionIndex>> loops_;
  Places chosen_;
};

}  // namespace

bool NeedsBarrier(const finding::Finding& finding) {
  return finding.kind == finding::Kind::kLdsRace && finding.severity == finding::Severity::kError &&
         !finding.required_wait.Any() && !finding.explains_fix &&
         finding.producer.value_or(finding.consumer) != finding.consumer;
}

Places PlaceBarriers(const cfg::Graph& graph, std::span<const finding::Finding> findings) {
  std::set<std::pair<InstructionIndex, InstructionIndex>> races;  // The later access first.
  for (const finding::Finding& finding : findings) {
    if (!NeedsBarrier(finding)) continue;
    const InstructionIndex other = finding.producer.value_or(finding.consumer);
    races.emplace(std::max(other, finding.consumer), std::min(other, finding.consumer));
  }
  if (races.empty()) return {};
  Chooser chooser(graph);
  for (const auto& [last, first] : races) chooser.Separate(first, last);
  return std::move(chooser).chosen();
}

std::string BarrierText(const isa::Target& target) {
  return target.has().split_barriers ? "s_barrier_signal -1\ns_barrier_wait 0xffff" : "s_barrier";
}

}  // namespace wavegate::repair
