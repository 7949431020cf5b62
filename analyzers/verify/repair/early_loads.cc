#include "analyzers/verify/repair/early_loads.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "analyzers/verify/flow/destinations.h"

namespace wavegate::repair {
namespace {

using finding::Finding;
using isa::Instruction;
using isa::InstructionIndex;
using isa::RegisterAccess;

// For each walk from a finding. A software pipeline keeps a value for one trip round its loop.
constexpr int kMostSteps = 8192;
// No author counts on a load's staying in flight for longer.
constexpr InstructionIndex kLongestPath = 1024;

struct Place {
  cfg::NodeId node;
  InstructionIndex index;
};

bool Touches(const Instruction& instruction, cfg::Mode mode, isa::Register reg, bool writes) {
  return std::ranges::any_of(instruction.accesses, [&](const RegisterAccess& access) {
    return (access.mode != RegisterAccess::kRead) == writes && mode.Registers(access).Contains(reg);
  });
}

// A constant is a default for the lanes that a load leaves alone, and nobody misses it.
bool IsWorthKeeping(const Instruction& writer) {
  return !writer.tickets.empty() || std::ranges::any_of(writer.accesses, [](const RegisterAccess& access) {
    return access.mode == RegisterAccess::kRead && isa::IsVector(access.reg.first);
  });
}

class Walker {
 public:
  explicit Walker(const cfg::Graph& graph)
      : graph_(graph),
        program_(*graph.program),
        predecessors_(graph.nodes.size()),
        node_of_(program_.size(), kNone) {
    for (cfg::NodeId id = 0; id < graph.nodes.size(); ++id) {
      for (const cfg::Edge edge : graph.EdgesOf(id)) predecessors_[edge.to].push_back(id);
      std::fill(node_of_.begin() + graph.nodes[id].begin, node_of_.begin() + graph.nodes[id].end, id);
    }
  }

  // The results that the finding's load overwrites. Empty if one of them is read first, or is under another
  // EXEC. In a loop, the load's own last result has only met the consumer, which came too early for it.
  std::vector<flow::Value> UnreadResults(const Finding& finding) const {
    const InstructionIndex load = finding.producer.value_or(finding.consumer);
    const isa::Register reg = finding.registers.first;
    std::vector<flow::Value> results;
    if (node_of_[load] == kNone) return results;
    std::set<cfg::NodeId> seen;
    int steps = kMostSteps;
    for (std::vector<Place> work = {{node_of_[load], load}}; !work.empty();) {
      auto [id, index] = work.back();
      work.pop_back();
      const cfg::Node& node = graph_.nodes[id];
      for (; index > node.begin && !Touches(program_[index - 1], node.mode, reg, /*writes=*/true); --index) {
        const Instruction& passed = program_[index - 1];
        if (--steps < 0 ||
            (index - 1 != finding.consumer && Touches(passed, node.mode, reg, /*writes=*/false)) ||
            passed.Writes({isa::kExec, 2}))
          return {};
      }
      if (index > node.begin) {
        if (!IsWorthKeeping(program_[index - 1])) return {};
        if (index - 1 != load) AddResults(index - 1, node.mode, results);
        continue;
      }
      if (predecessors_[id].empty()) return {};
      for (const cfg::NodeId earlier : predecessors_[id]) {
        if (seen.insert(earlier).second) work.push_back({earlier, graph_.nodes[earlier].end});
      }
    }
    return results;
  }

  // Whether, on some path from the consumer, a wait on the load's counter is followed by another read, or
  // by the loop's next trip.
  bool IsReadAfterWait(const Finding& finding) const {
    const isa::Register reg = finding.registers.first;
    if (node_of_[finding.consumer] == kNone) return false;
    std::set<std::pair<cfg::NodeId, bool>> seen;
    std::vector<std::pair<Place, bool>> work = {{{node_of_[finding.consumer], finding.consumer}, false}};
    for (int steps = kMostSteps; !work.empty() && steps > 0;) {
      auto [place, has_waited] = work.back();
      work.pop_back();
      const cfg::Node& node = graph_.nodes[place.node];
      for (; place.index < node.end && --steps > 0; ++place.index) {
        const Instruction& instruction = program_[place.index];
        has_waited |= SharesCounter(instruction.wait, finding.required_wait);
        if (has_waited &&
            (place.index == finding.producer || Touches(instruction, node.mode, reg, /*writes=*/false)))
          return true;
        if (Touches(instruction, node.mode, reg, /*writes=*/true)) break;
      }
      if (place.index < node.end) continue;
      for (const cfg::Edge edge : graph_.EdgesOf(place.node)) {
        if (seen.emplace(edge.to, has_waited).second)
          work.push_back({{edge.to, graph_.nodes[edge.to].begin}, has_waited});
      }
    }
    return false;
  }

 private:
  static constexpr cfg::NodeId kNone = ~cfg::NodeId{0};

  void AddResults(InstructionIndex writer, cfg::Mode mode, std::vector<flow::Value>& results) const {
    for (const RegisterAccess& access : program_[writer].accesses) {
      if (access.mode != RegisterAccess::kRead)
        results.push_back({writer, mode.Registers(access), /*is_after=*/true});
    }
  }

  const cfg::Graph& graph_;
  const isa::Program& program_;
  std::vector<std::vector<cfg::NodeId>> predecessors_;
  // By instruction: one of the nodes that hold it.
  std::vector<cfg::NodeId> node_of_;
};

bool MayBeEarly(const Finding* finding) {
  InstructionIndex length = 0;
  for (const Finding::Run run : finding->path) length += run.end - run.begin;
  return finding->kind == finding::Kind::kReadBeforeWait && finding->producer &&
         finding->required_wait.Any() && length <= kLongestPath;
}

void Advise(Finding& finding, std::string advice) {
  finding.required_wait = {};
  finding.explanation = std::move(advice);
  finding.explains_fix = true;
}

// Returns whether there is any.
bool Mark(const cfg::Graph& graph, std::span<Finding* const> findings) {
  const Walker walker(graph);
  std::vector<flow::Value> overwritten;
  std::vector<Finding*> owners;
  for (Finding* finding : findings) {
    if (!MayBeEarly(finding)) continue;
    const std::vector<flow::Value> results = walker.UnreadResults(*finding);
    if (results.empty() || !walker.IsReadAfterWait(*finding)) continue;
    overwritten.insert(overwritten.end(), results.begin(), results.end());
    owners.resize(overwritten.size(), finding);
  }
  const std::vector<uint8_t> uses = flow::Destinations(graph, overwritten);
  std::map<const Finding*, bool> is_lost;
  for (size_t i = 0; i < uses.size(); ++i) is_lost.try_emplace(owners[i], true).first->second &= uses[i] == 0;
  // A result that another path reads may be a prefetch that this path has no use for. It counts only where
  // the kernel has the same mistake beyond doubt, as the other copies of an unrolled loop do.
  const auto pattern = [&](const Finding* finding) {
    return std::pair(finding->registers.first, (*graph.program)[finding->producer.value_or(0)].operation);
  };
  std::set<std::pair<isa::Register, const isa::Operation*>> certain;
  for (const Finding* finding : owners) {
    if (is_lost[finding]) certain.insert(pattern(finding));
  }
  for (size_t i = 0; i < owners.size(); ++i) {
    if (owners[i]->rule == kEarlyLoad || !certain.contains(pattern(owners[i]))) continue;
    owners[i]->rule = kEarlyLoad;
    Advise(*owners[i],
           absl::StrCat("The load starts too early: it overwrites the result of an earlier ",
                        (*graph.program)[overwritten[i].at].mnemonic,
                        ", which nothing has used yet. A wait would lose that result every time."));
  }
  return !certain.empty();
}

}  // namespace

void MarkEarlyLoads(const cfg::Graph& graph, std::span<Finding* const> findings) {
  if (std::ranges::none_of(findings, MayBeEarly) || !Mark(graph, findings)) return;
  const PathIndex paths(*graph.program);
  const EarlyLoads early(paths, findings);
  for (Finding* finding : findings) {
    if (early.WouldComplete(finding->wait_before.value_or(finding->consumer), finding->required_wait))
      Advise(*finding, "A wait here would also complete a load that starts too early; move that load first.");
  }
}

void MarkEarlyLoads(const cfg::Graph& graph, std::vector<Finding>& findings) {
  std::vector<Finding*> pointers;
  pointers.reserve(findings.size());
  for (Finding& finding : findings) pointers.push_back(&finding);
  MarkEarlyLoads(graph, std::span(pointers));
}

EarlyLoads::EarlyLoads(const PathIndex& paths, std::span<const Finding* const> findings) : paths_(paths) {
  for (const Finding* finding : findings) {
    if (finding->rule != kEarlyLoad) continue;
    for (const Finding::Run run : finding->path) {
      for (InstructionIndex index = run.begin; index < run.end; ++index) by_place_.emplace(index, finding);
    }
  }
}

bool EarlyLoads::WouldComplete(InstructionIndex place, const isa::Wait& wait) const {
  const auto [first, end] = by_place_.equal_range(place);
  return std::any_of(first, end, [&](const auto& entry) {
    const isa::Wait completing = paths_.WaitAt(*entry.second, place);
    return completing.Any() && Implies(wait, completing);
  });
}

}  // namespace wavegate::repair
