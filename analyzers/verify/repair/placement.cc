// For the fewest edits this is the greedy stabbing of intervals: findings are taken in the order of their
// consumers, and each joins the last placement on its path or else opens one ahead of its consumer.
// Placements on several arms of a branch then become one ahead of it.
#include "analyzers/verify/repair/placement.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/str_join.h"
#include "analyzers/isa/parse.h"
#include "analyzers/isa/wait_states.h"
#include "analyzers/verify/repair/barriers.h"
#include "analyzers/verify/repair/early_loads.h"

namespace wavegate::repair {
namespace {

using finding::Finding;
using isa::InstructionIndex;

constexpr InstructionIndex kLongestClause = 64;
constexpr InstructionIndex kFarthestJoin = 8192;
constexpr size_t kMostForks = 256;

// No wait may stand within an s_clause. Ahead of it, the clause's own loads are not yet counted.
Placement OutOfClause(const isa::Program& program, const Finding& finding, const Placement& placement) {
  const isa::CounterRules& rules = isa::RulesFor(program.target);
  isa::Wait wait = placement.wait;
  for (InstructionIndex back = 1; back <= std::min(placement.before, kLongestClause); ++back) {
    const InstructionIndex at = placement.before - back;
    const isa::Instruction& instruction = program[at];
    if (instruction.opcode() == isa::Opcode::kClause && !instruction.operands.empty() &&
        back <= instruction.operands[0].value % kLongestClause + 1) {
      return {at, wait, placement.delay};
    }
    if (at == finding.producer || instruction.tickets.empty()) break;
    for (const isa::Ticket ticket : instruction.tickets) {
      uint8_t& count = wait.count[rules.queues[ticket.queue].counter];
      if (count != isa::kNoWait && count > 0) --count;
    }
  }
  return placement;
}

// A bit for each.
uint32_t CountersOf(const isa::Wait& wait) {
  uint32_t counters = 0;
  for (int counter = 0; counter < isa::kCounters; ++counter)
    counters |= wait.count[counter] == isa::kNoWait ? 0 : 1U << counter;
  return counters;
}

std::vector<const Finding*> PointersTo(std::span<const Finding> findings) {
  std::vector<const Finding*> pointers;
  for (const Finding& finding : findings) pointers.push_back(&finding);
  return pointers;
}

class Placer {
 public:
  Placer(const cfg::Graph& graph, std::span<const Finding> findings, Aim aim)
      : program_(*graph.program),
        findings_(findings),
        aim_(aim),
        paths_(program_),
        early_(paths_, PointersTo(findings)) {
    for (cfg::NodeId id = 0; id < graph.nodes.size(); ++id) {
      const InstructionIndex last = graph.nodes[id].end - 1;
      if (program_[last].flow == isa::Flow::kConditionalBranch) forks_.try_emplace(last);
      for (const cfg::Edge edge : graph.EdgesOf(id)) sources_.emplace(graph.nodes[edge.to].begin, last);
    }
  }

  std::vector<Placement> Run(std::span<const InstructionIndex> earlier) && {
    if (aim_ == Aim::kFewestEdits) {
      for (const InstructionIndex place : earlier) placed_.emplace(place, Placement{place});
    }
    std::multimap<InstructionIndex, size_t> by_place;
    for (size_t i = 0; i < findings_.size(); ++i) {
      if (IsRepairable(findings_[i]))
        by_place.emplace(findings_[i].wait_before.value_or(findings_[i].consumer), i);
    }
    for (const auto [place, index] : by_place) {
      if (!JoinWait(index) && !JoinDelay(index) && !JoinOnEveryPath(index, place)) Open(index);
    }
    if (aim_ == Aim::kFewestEdits) {
      Dissolve();
      MergeAtForks();
    }
    std::vector<Placement> placements;
    for (auto& [before, placement] : placed_) {
      if (!placement.serves.empty()) placements.push_back(std::move(placement));
    }
    return placements;
  }

 private:
  // A wait on another counter has another cause.
  bool IsAlike(const Placement& host, const isa::Wait& need) const {
    return SharesCounter(host.serves.empty() ? program_[host.before].wait : host.wait, need);
  }

  // What the finding needs ahead of `place`, if it can be served there. Otherwise a wait for nothing.
  isa::Wait NeedAt(const Finding& finding, InstructionIndex place) const {
    if (finding.space != finding::Space::kRegister || !finding.required_instruction.empty()) return {};
    const isa::Wait completing = paths_.WaitAt(finding, place);
    isa::Wait need = finding.required_wait;
    for (int counter = 0; counter < isa::kCounters; ++counter) {
      if (need.count[counter] == isa::kNoWait) continue;
      if (completing.count[counter] == isa::kNoWait) return {};
      need.Require(static_cast<isa::Counter>(counter), completing.count[counter]);
    }
    return early_.WouldComplete(place, need) ? isa::Wait{} : need;
  }

  bool CanHost(const Placement& host, const Finding& finding) const {
    const isa::Wait need = NeedAt(finding, host.before);
    return need.Any() && (aim_ == Aim::kWeakestWaits ? Implies(host.wait, need) : IsAlike(host, need));
  }

  Placement* FindHost(const Finding& finding, const Placement* apart_from) {
    Placement* host = nullptr;
    AnyOnPath(finding, placed_, [&](auto& entry) {
      if (&entry.second != apart_from && CanHost(entry.second, finding)) host = &entry.second;
      return host != nullptr;
    });
    return host;
  }

  bool JoinWait(size_t index, const Placement* apart_from = nullptr) {
    Placement* host = findings_[index].required_wait.Any() ? FindHost(findings_[index], apart_from) : nullptr;
    if (host == nullptr) return false;
    host->wait.Require(NeedAt(findings_[index], host->before));
    host->serves.push_back(index);
    return true;
  }

  // An LDS race has no path. It joins a wait that every way to `place` passes, if no access that the wait
  // would have to complete starts after it.
  bool JoinOnEveryPath(size_t index, InstructionIndex place) {
    if (aim_ != Aim::kFewestEdits || findings_[index].space != finding::Space::kLds) return false;
    const isa::CounterRules& rules = isa::RulesFor(program_.target);
    isa::Wait need = findings_[index].required_wait;
    InstructionIndex first_source = place;
    for (InstructionIndex at = place; at > 0 && place - at < kFarthestJoin;) {
      for (auto [source, end] = sources_.equal_range(at); source != end; ++source) {
        if (source->second >= at) return false;
        first_source = std::min(first_source, source->second);
      }
      const isa::Instruction& passed = program_[--at];
      for (const isa::Ticket ticket : passed.tickets) {
        uint8_t& count = need.count[rules.queues[ticket.queue].counter];
        if (count == isa::kNoWait) continue;
        if (passed.AccessesLds() || passed.family == isa::Family::kFlat) return false;
        if (count > 0) --count;
      }
      const auto host = placed_.find(at);
      if (host == placed_.end() || first_source < at || !IsAlike(host->second, need) ||
          early_.WouldComplete(at, need))
        continue;
      host->second.wait.Require(need);
      host->second.serves.push_back(index);
      return true;
    }
    return false;
  }

  // The field of s_wait_alu that the text waits on, if it is one that counts instructions.
  const isa::AluCounter* AluCounterOf(const std::string& text) {
    const auto [entry, is_new] = alu_counters_.try_emplace(text);
    if (!is_new || text.empty()) return entry->second;
    const isa::Instruction parsed = isa::ParseInstruction(text, 4, program_.target, program_.wave_size);
    for (const isa::AluCounter* counter : {&isa::kVaVdst, &isa::kVmVsrc}) {
      if (counter->WaitIn(parsed) < counter->limit) entry->second = counter;
    }
    return entry->second;
  }

  // Any instruction on the path changes how much delay is missing, so that is left to the next round.
  bool JoinDelay(size_t index) {
    const Finding& finding = findings_[index];
    if (finding.required_wait.Any()) return false;
    const isa::AluCounter* counter =
        aim_ == Aim::kFewestEdits ? AluCounterOf(finding.required_instruction) : nullptr;
    return AnyOnPath(finding, placed_, [&](auto& entry) {
      Placement& host = entry.second;
      if (host.serves.empty() || host.before == finding.consumer) return false;
      if (counter != nullptr && AluCounterOf(host.delay) != counter) return false;
      if (counter != nullptr) host.delay = counter->WaitText(program_.target, 0);
      host.serves.push_back(index);
      return true;
    });
  }

  void Open(size_t index) {
    const Finding& finding = findings_[index];
    const Placement own = OutOfClause(program_, finding,
                                      {finding.wait_before.value_or(finding.consumer), finding.required_wait,
                                       finding.required_instruction});
    Placement& merged = placed_.try_emplace(own.before, own).first->second;
    merged.wait.Require(own.wait);
    merged.serves.push_back(index);
    // Of two counts of one ALU counter the lower, and of two runs of s_nop the longer.
    const auto rank = [](const std::string& delay) { return std::pair(delay.size(), delay); };
    const isa::AluCounter* counter = AluCounterOf(own.delay);
    const bool counts_down = counter != nullptr && counter == AluCounterOf(merged.delay);
    if (counts_down ? rank(own.delay) < rank(merged.delay) : rank(own.delay) > rank(merged.delay))
      merged.delay = own.delay;
  }

  // In a loop, a placement that was opened later may lie on every path that an earlier one serves.
  void Dissolve() {
    for (auto entry = placed_.begin(); entry != placed_.end();) {
      const Placement& placement = entry->second;
      const auto has_other_host = [&](size_t index) {
        return FindHost(findings_[index], &placement) != nullptr;
      };
      if (placement.serves.empty() || !std::ranges::all_of(placement.serves, has_other_host)) {
        ++entry;
        continue;
      }
      for (const size_t index : placement.serves) JoinWait(index, &placement);
      entry = placed_.erase(entry);
    }
  }

  // The instructions that lie in every loop that `fork` does, as far as the order of the code tells.
  Finding::Run LoopsAround(InstructionIndex fork) {
    std::optional<Finding::Run>& within = forks_.at(fork);
    if (within) return *within;
    within = {0, program_.size()};
    for (auto edge = sources_.begin(); edge != sources_.end() && edge->first <= fork; ++edge) {
      if (edge->second >= fork) within = {edge->first, std::min(within->end, edge->second + 1)};
    }
    return *within;
  }

  // The branches ahead of which one wait would do for the whole placement, the latest first. No wait moves
  // into a loop, where it would stall every trip.
  std::vector<InstructionIndex> ForksFor(const Placement& placement) {
    std::vector<InstructionIndex> forks;
    if (placement.serves.empty()) return forks;
    size_t tried = 0;
    AnyOnPath(findings_[placement.serves.front()], forks_, [&](const auto& entry) {
      const Finding::Run within = LoopsAround(entry.first);
      const auto can_move = [&](size_t index) { return NeedAt(findings_[index], entry.first).Any(); };
      if (within.begin <= placement.before && placement.before < within.end &&
          std::ranges::all_of(placement.serves, can_move))
        forks.push_back(entry.first);
      return ++tried == kMostForks;
    });
    return forks;
  }

  // Takes first the branch that saves the most placements, and of those the latest.
  void MergeAtForks() {
    struct Merger {
      std::set<InstructionIndex> places;
      size_t steps_back = 0;
    };
    // By branch, and by the counters that are waited on.
    std::map<std::pair<InstructionIndex, uint32_t>, Merger> mergers;
    for (const auto& [before, placement] : placed_) {
      const std::vector<InstructionIndex> forks = ForksFor(placement);
      for (size_t steps = 0; steps < forks.size(); ++steps) {
        Merger& merger = mergers[{forks[steps], CountersOf(placement.wait)}];
        merger.places.insert(before);
        merger.steps_back += steps;
      }
    }
    std::multimap<std::pair<ptrdiff_t, size_t>, std::pair<InstructionIndex, Merger*>> ranked;
    for (auto& [key, merger] : mergers)
      ranked.emplace(std::pair(-std::ssize(merger.places), merger.steps_back), std::pair(key.first, &merger));
    std::set<InstructionIndex> settled;
    for (const auto& [rank, entry] : ranked) {
      const auto [fork, merger] = entry;
      std::erase_if(merger->places, [&](InstructionIndex place) { return settled.contains(place); });
      if (merger->places.size() < 2) continue;
      std::vector<size_t> served;
      for (const InstructionIndex place : merger->places)
        std::ranges::copy(placed_.extract(place).mapped().serves, std::back_inserter(served));
      settled.insert(merger->places.begin(), merger->places.end());
      settled.insert(fork);
      Placement& host = placed_.try_emplace(fork, Placement{fork}).first->second;
      for (const size_t index : served) host.wait.Require(NeedAt(findings_[index], fork));
      host.serves.insert(host.serves.end(), served.begin(), served.end());
    }
  }

  const isa::Program& program_;
  const std::span<const Finding> findings_;
  const Aim aim_;
  const PathIndex paths_;
  const EarlyLoads early_;
  // By the first instruction of each block: the last ones of those that lead to it.
  std::multimap<InstructionIndex, InstructionIndex> sources_;
  // The conditional branches, with LoopsAround once that is known.
  std::map<InstructionIndex, std::optional<Finding::Run>> forks_;
  std::map<InstructionIndex, Placement> placed_;
  std::map<std::string, const isa::AluCounter*> alu_counters_;
};

}  // namespace

std::string Placement::Text(const isa::Target& target) const {
  std::vector<std::string> parts = {isa::WaitText(target, wait), delay, barrier ? BarrierText(target) : ""};
  std::erase(parts, "");
  return absl::StrJoin(parts, "\n");
}

isa::Wait Strongest(isa::Wait a, const isa::Wait& b) {
  a.Require(b);
  return a;
}

bool IsRepairable(const Finding& finding) {
  const bool concerns_registers = finding.space == finding::Space::kRegister &&
                                  (finding.registers.count > 0 || finding.kind == finding::Kind::kWaitStates);
  return (concerns_registers || finding.kind == finding::Kind::kLdsRace) &&
         (finding.required_wait.Any() || !finding.required_instruction.empty());
}

std::vector<Placement> Place(const cfg::Graph& graph, std::span<const Finding> findings, Aim aim,
                             std::span<const InstructionIndex> earlier) {
  return Placer(graph, findings, aim).Run(earlier);
}

}  // namespace wavegate::repair
