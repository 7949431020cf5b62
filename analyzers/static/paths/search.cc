#include "analyzers/static/paths/search.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyzers/static/paths/approaches.h"
#include "analyzers/static/paths/facts.h"

namespace wavegate::paths {
namespace {

using cfg::NodeId;
using finding::Finding;
using isa::InstructionIndex;

constexpr int64_t kSpareSteps = 20'000'000;
constexpr int64_t kStepsPerInstruction = 500;
// The search that keeps apart the paths to a producer costs the most. It gets one step in this many.
constexpr int64_t kPathSensitiveShare = 20;
// Once it has left this many errors standing, the kernel fails anyway, and it is not tried again.
constexpr int kMostUpheldErrors = 8;
// The search for what errors need of the arguments changes no verdict.
constexpr int64_t kConditionShare = 8;
// What entering a node costs without facts, in steps.
constexpr int64_t kPlainNodeCost = 4;
// How many sets of facts a node keeps for one state before it starts to join them. Each further start of
// the search adds one.
constexpr size_t kMostAlternatives = 6;

// One search for one producer.
class Walk {
 public:
  Walk(const cfg::Graph& graph, const Tracker& tracker, InstructionIndex producer, const FactFinder* finder,
       int64_t& steps)
      : graph_(graph), tracker_(tracker), producer_(producer), finder_(finder), steps_(steps) {}

  // Adds a node in which the producer issues, with what holds at its start if the search carries facts.
  void Begin(NodeId node, const Facts* at_start) {
    std::unique_ptr<Facts> facts;
    if (at_start != nullptr) {
      if (steps_ <= 0) return;
      facts = std::make_unique<Facts>(*at_start);
      steps_ -= producer_ - graph_.nodes[node].begin;
      for (InstructionIndex index = graph_.nodes[node].begin; index <= producer_; ++index) {
        finder_->Execute(index, *facts);
      }
      facts->MarkIssue();
    }
    starts_ = std::min(starts_ + 1, kMostApproaches);
    const Place issue{producer_, (*graph_.program)[producer_], graph_.nodes[node].mode, facts.get()};
    Add({node, kNoParent, tracker_.Start(issue), std::move(facts)});
  }

  // Returns whether every path was covered. With `until_doubt` it pauses once it needs refining.
  bool Run(bool until_doubt = false) {
    while (!work_.empty() && steps_ > 0 && !(until_doubt && NeedsRefining())) {
      const VisitId id = work_.top().second;
      work_.pop();
      if (!visits_[id].is_superseded) Continue(id);
    }
    return work_.empty() && steps_ > 0;
  }

  // Facts are costly, and cannot rule out a path within one block. They can only show that the block
  // never runs, which is worth asking of an error alone.
  bool NeedsRefining() const { return has_doubtful_finding_ || !gaps_.empty(); }

  // Whether a gap or an error remains that a branch or an index may have to do with.
  bool MayDependOnPath() const {
    return !gaps_.empty() || std::ranges::any_of(findings_, [](const auto& entry) {
      return entry.second.finding.severity == finding::Severity::kError && !entry.second.is_within_block;
    });
  }

  // What every path to the finding needs. Null if the search did not find it.
  const ArgumentFacts* Needs(const Finding& finding) const {
    const auto found = findings_.find({finding.consumer, finding.kind});
    return found == findings_.end() ? nullptr : &found->second.needs;
  }

  void MoveTo(finding::Findings& out) {
    for (auto& [key, kept] : findings_) out.findings.push_back(std::move(kept.finding));
    for (auto& [index, gap] : gaps_) out.gaps.push_back(std::move(gap));
  }

 private:
  using VisitId = uint32_t;
  static constexpr VisitId kNoParent = UINT32_MAX;

  struct Visit {
    NodeId node;
    VisitId parent;
    uint64_t state;
    std::unique_ptr<Facts> facts;
    bool is_superseded = false;
  };

  struct Kept {
    Finding finding;
    int shortfall = 0;
    bool is_within_block = false;
    ArgumentFacts needs;
  };

  VisitId Add(Visit visit) {
    const auto id = static_cast<VisitId>(visits_.size());
    work_.emplace(visit.node, id);
    visits_.push_back(std::move(visit));
    return id;
  }

  void Continue(VisitId id) {
    const Visit& visit = visits_[id];
    const cfg::Node& node = graph_.nodes[visit.node];
    const isa::Program& program = *graph_.program;
    uint64_t state = visit.state;
    std::optional<Facts> facts;
    if (visit.facts) facts = *visit.facts;
    steps_ -= facts ? kFactsCost : kPlainNodeCost;

    const isa::Instruction& producer = program[producer_];
    const InstructionIndex first = visit.parent == kNoParent ? producer_ + 1 : node.begin;
    for (InstructionIndex index = first; index < node.end; ++index) {
      --steps_;
      if (!node.mode.Skips(program[index])) {
        const Place place{index, program[index], node.mode, facts ? &*facts : nullptr};
        const bool goes_on = tracker_.Step(producer, state, place, seen_);
        if (!seen_.empty()) Record(id, index);
        if (!goes_on) return;
      }
      if (facts) finder_->Execute(index, *facts);
    }
    for (const cfg::Edge edge : graph_.EdgesOf(visit.node)) {
      if (edge.kind == cfg::Edge::kOpaque) continue;
      if (!facts) {
        if (plain_arrivals_.emplace(edge.to, state).second) Add({edge.to, id, state});
        continue;
      }
      Visit next{edge.to, id, state, std::make_unique<Facts>(*facts)};
      if (finder_->Follow(visit.node, edge, *next.facts)) Arrive(std::move(next));
    }
  }

  void Arrive(Visit visit) {
    auto& earlier = arrivals_[std::pair(visit.node, visit.state)];
    for (const VisitId id : earlier) {
      if (visits_[id].facts->Covers(*visit.facts)) return;
    }
    if (earlier.size() == kMostAlternatives + starts_ - 1) {
      Visit& last = visits_[earlier.back()];
      const bool closes_loop = visit.node <= visits_[visit.parent].node;
      last.facts->Join(*visit.facts, closes_loop);
      last.is_superseded = true;
      visit.facts = std::move(last.facts);
      earlier.pop_back();
    }
    earlier.push_back(Add(std::move(visit)));
  }

  std::vector<Finding::Run> PathTo(VisitId id, InstructionIndex consumer) const {
    std::vector<Finding::Run> path;
    for (; id != kNoParent; id = visits_[id].parent) {
      const cfg::Node& node = graph_.nodes[visits_[id].node];
      const InstructionIndex begin = visits_[id].parent == kNoParent ? producer_ : node.begin;
      if (!path.empty() && path.back().begin == node.end) {
        path.back().begin = begin;
      } else {
        path.push_back({begin, path.empty() ? consumer + 1 : node.end});
      }
      --steps_;
    }
    std::ranges::reverse(path);
    return path;
  }

  // A finding's wait must serve every path, and its path is the one that needs that wait.
  void Record(VisitId id, InstructionIndex consumer) {
    for (Finding& finding : seen_.findings) {
      const auto [found, is_new] = findings_.try_emplace(std::pair(consumer, finding.kind));
      Kept& kept = found->second;
      if (const Facts* facts = visits_[id].facts.get()) {
        if (is_new) kept.needs = facts->arguments;
        kept.needs.Join(facts->arguments);
      }
      const bool is_within_block = visits_[id].parent == kNoParent;
      kept.is_within_block |= is_within_block;
      has_doubtful_finding_ |= !is_within_block || finding.severity == finding::Severity::kError ||
                               finding.kind == finding::Kind::kPartialRegister;
      isa::Wait both = kept.finding.required_wait;
      both.Require(finding.required_wait);
      const bool needs_more = both != kept.finding.required_wait ||
                              finding.severity > kept.finding.severity || seen_.shortfall > kept.shortfall;
      if (!is_new && !needs_more) continue;
      finding.producer = producer_;
      finding.consumer = consumer;
      finding.path = PathTo(id, consumer);
      if (!is_new) finding::Merge(finding, std::move(kept.finding));
      kept.finding = std::move(finding);
      kept.shortfall = seen_.shortfall;
    }
    for (finding::Gap& gap : seen_.gaps)
      gaps_.try_emplace(consumer, finding::Gap{gap.cause, gap.reason, consumer});
    seen_ = {};
  }

  const cfg::Graph& graph_;
  const Tracker& tracker_;
  const InstructionIndex producer_;
  const FactFinder* const finder_;
  int64_t& steps_;
  size_t starts_ = 0;
  bool has_doubtful_finding_ = false;

  std::deque<Visit> visits_;
  // Earliest node first, so that paths meet before they go on.
  std::priority_queue<std::pair<NodeId, VisitId>, std::vector<std::pair<NodeId, VisitId>>, std::greater<>>
      work_;
  absl::flat_hash_map<std::pair<NodeId, uint64_t>, absl::InlinedVector<VisitId, 2>> arrivals_;
  absl::flat_hash_set<std::pair<NodeId, uint64_t>> plain_arrivals_;  // In a search with no facts.
  Seen seen_;
  std::map<std::pair<InstructionIndex, finding::Kind>, Kept> findings_;
  std::map<InstructionIndex, finding::Gap> gaps_;
};

std::vector<Issue> FindIssues(const cfg::Graph& graph, const Tracker& tracker, const Producers& producers) {
  std::vector<Issue> issues;
  for (const InstructionIndex producer : producers) issues.push_back({producer});
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const cfg::Node& node = graph.nodes[id];
    for (auto next = std::ranges::lower_bound(producers, node.begin);
         next != producers.end() && *next < node.end; ++next) {
      const Place place{*next, (*graph.program)[*next], node.mode};
      if (!node.mode.Skips(place.instruction) && tracker.Issues(place)) {
        issues[next - producers.begin()].nodes.push_back(id);
      }
    }
  }
  return issues;
}

std::vector<NodeId> NodesOf(std::span<const Issue> issues) {
  std::vector<NodeId> nodes;
  for (const Issue& issue : issues) nodes.insert(nodes.end(), issue.nodes.begin(), issue.nodes.end());
  return nodes;
}

}  // namespace

Search::Search(const cfg::Graph& graph, WorkItemIds ids, const KernelArguments* arguments)
    : graph_(graph),
      ids_(ids),
      arguments_(arguments),
      plain_steps_(kSpareSteps + kStepsPerInstruction * graph.program->size()),
      refined_steps_(plain_steps_),
      path_sensitive_steps_(plain_steps_ / kPathSensitiveShare),
      condition_steps_(plain_steps_ / kConditionShare) {}

Search::~Search() = default;

void Search::Run(const Tracker& tracker, const Producers& producers, finding::Findings& out, size_t enough) {
  if (producers.empty()) return;
  const std::vector<Issue> issues = FindIssues(graph_, tracker, producers);
  has_facts_for_run_ = false;
  const size_t before = out.findings.size();
  for (size_t i = 0; i < producers.size() && out.findings.size() - before < enough; ++i) {
    const size_t earlier = out.findings.size();
    if (Follow(tracker, std::span(issues).subspan(i), out)) {
      AddConditions(tracker, std::span(issues).subspan(i), std::span(out.findings).subspan(earlier));
      continue;
    }
    out.gaps.push_back({finding::Cause::kTooManyPaths,
                        "too many operations stay in flight for too long to follow them all", producers[i]});
    return;
  }
}

void Search::PrepareFacts(std::span<const Issue> issues) {
  if (std::exchange(has_facts_for_run_, true)) return;
  if (!finder_) finder_ = std::make_unique<FactFinder>(graph_, ids_);
  finder_->Cover(NodesOf(issues));
}

void Search::AddConditions(const Tracker& tracker, std::span<const Issue> issues, std::span<Finding> found) {
  if (arguments_ == nullptr || arguments_->names.empty() || condition_steps_ <= 0 ||
      std::ranges::count(found, finding::Severity::kError, &Finding::severity) == 0) {
    return;
  }
  if (!argument_finder_) argument_finder_ = std::make_unique<FactFinder>(graph_, ids_, arguments_);
  argument_finder_->Cover(NodesOf(issues));
  Walk walk(graph_, tracker, issues.front().producer, argument_finder_.get(), condition_steps_);
  for (const NodeId node : issues.front().nodes) {
    if (const Facts* facts = argument_finder_->AtStart(node)) walk.Begin(node, facts);
  }
  if (!walk.Run()) return;
  for (Finding& finding : found) {
    if (const ArgumentFacts* needs = walk.Needs(finding)) finding.condition = needs->Describe(*arguments_);
  }
}

bool Search::Follow(const Tracker& tracker, std::span<const Issue> issues, finding::Findings& out) {
  const auto& [producer, nodes] = issues.front();
  Walk plain(graph_, tracker, producer, nullptr, plain_steps_);
  for (const NodeId node : nodes) plain.Begin(node, nullptr);
  if (const bool is_covered = plain.Run(true); !plain.NeedsRefining()) {
    plain.MoveTo(out);
    return is_covered;
  }

  PrepareFacts(issues);
  std::vector<NodeId> reached = nodes;
  std::erase_if(reached, [&](NodeId node) { return finder_->AtStart(node) == nullptr; });
  Walk refined(graph_, tracker, producer, finder_.get(), refined_steps_);
  for (const NodeId node : reached) refined.Begin(node, finder_->AtStart(node));
  const bool is_refined = refined.Run();
  if (!is_refined && !plain.Run()) {
    plain.MoveTo(out);
    return false;
  }
  Walk& best = is_refined ? refined : plain;
  if (!best.MayDependOnPath() || path_sensitive_steps_ <= 0 || upheld_errors_ == kMostUpheldErrors) {
    best.MoveTo(out);
    return true;
  }

  if (!approaches_) approaches_ = std::make_unique<Approaches>(graph_, *finder_);
  Walk path_sensitive(graph_, tracker, producer, finder_.get(), path_sensitive_steps_);
  for (const NodeId node : reached) {
    for (const Facts& facts : approaches_->To(node, path_sensitive_steps_))
      path_sensitive.Begin(node, &facts);
  }
  Walk& last = path_sensitive.Run() ? path_sensitive : best;
  if (last.MayDependOnPath()) ++upheld_errors_;
  last.MoveTo(out);
  return true;
}

}  // namespace wavegate::paths
