#include "analyzers/verify/diagnosis.h"

#include <algorithm>
#include <utility>

#include "analyzers/verify/flow/destinations.h"
#include "analyzers/verify/message.h"
#include "analyzers/verify/repair/early_loads.h"
#include "analyzers/verify/repair/trial.h"

namespace wavegate::verify {
namespace {

using finding::Finding;
using isa::InstructionIndex;

// Each costs a run of the static pass. What is left after them gets an edit of its own.
constexpr int kMostRounds = 3;
constexpr InstructionIndex kFarthestLateWait = 256;

InstructionIndex OwnPlace(const Finding& finding) { return finding.wait_before.value_or(finding.consumer); }

bool IsRegisterError(const Finding& finding) {
  return finding.severity == finding::Severity::kError && finding.space == finding::Space::kRegister &&
         finding.producer && finding.registers.count > 0;
}

bool IsLdsError(const Finding& finding) {
  return finding.kind == finding::Kind::kLdsRace && finding.severity == finding::Severity::kError;
}

// An edit that is to serve several findings is tried, since each shows only one of its paths.
repair::Plan PlanFor(const cfg::Graph& graph, const waits::StaticOptions& options,
                     std::span<Finding* const> findings) {
  std::vector<Finding> errors;
  for (const Finding* finding : findings) {
    if (IsRegisterError(*finding)) errors.push_back(*finding);
  }
  const std::vector<repair::Placement> first = Place(graph, errors, repair::Aim::kFewestEdits, {});
  const bool serves_others = std::ranges::any_of(first, [&](const repair::Placement& placement) {
    return std::ranges::any_of(placement.serves,
                               [&](size_t i) { return errors[i].consumer != placement.before; });
  });
  if (!serves_others) return {};
  return PlanRepair(graph, std::move(errors), repair::Checks{.options = options},
                    {.most_rounds = kMostRounds, .keeps_to_given = true});
}

// By the place that each race would have its own wait at. They hold on every path as they are.
std::map<InstructionIndex, repair::Placement> LdsPlacements(const cfg::Graph& graph,
                                                            std::span<const Finding* const> pairs) {
  std::vector<Finding> races;
  std::map<InstructionIndex, size_t> by_place;
  for (const Finding* pair : pairs) {
    if (pair->rule == repair::kEarlyLoad) races.push_back(*pair);
    if (!IsLdsError(*pair) || !pair->required_wait.Any()) continue;
    const auto [entry, is_new] = by_place.try_emplace(OwnPlace(*pair), races.size());
    (is_new ? races.emplace_back(*pair) : races[entry->second]).required_wait.Require(pair->required_wait);
  }
  std::map<InstructionIndex, repair::Placement> placements;
  if (by_place.size() < 2) return placements;
  for (repair::Placement& placement : Place(graph, races, repair::Aim::kFewestEdits, {})) {
    for (const size_t served : std::exchange(placement.serves, {}))
      placements.emplace(OwnPlace(races[served]), placement);
  }
  return placements;
}

}  // namespace

Diagnosis::Diagnosis(const cfg::Graph& graph, const waits::StaticOptions& options,
                     std::span<Finding* const> findings, std::span<const Finding* const> pairs)
    : graph_(graph), starts_block_(graph.program->size() + 1) {
  for (const cfg::Node& node : graph.nodes) starts_block_[node.begin] = starts_block_[node.end] = true;
  starts_block_.front() = starts_block_.back() = true;
  repair::MarkEarlyLoads(graph, findings);
  ChooseEdits(options, findings, pairs);
  TraceValues(findings);
}

void Diagnosis::ChooseEdits(const waits::StaticOptions& options, std::span<Finding* const> findings,
                            std::span<const Finding* const> pairs) {
  const repair::Plan plan = PlanFor(graph_, options, findings);
  const std::map<InstructionIndex, repair::Placement> lds = LdsPlacements(graph_, pairs);
  for (const Finding* finding : findings) {
    const bool is_early = finding->rule == repair::kEarlyLoad;
    if (!is_early && !finding->required_wait.Any() && finding->required_instruction.empty()) continue;
    const InstructionIndex own_place = OwnPlace(*finding);
    Edit wanted = {own_place, finding->required_wait, finding->required_instruction};
    if (const auto planned = plan.removed_by.find(KeyOf(*finding)); planned != plan.removed_by.end()) {
      const repair::Placement& placement = plan.placements.at(planned->second);
      wanted = {placement.before, placement.wait, placement.delay};
    } else if (const auto shared = lds.find(own_place); shared != lds.end() && IsLdsError(*finding)) {
      wanted = {shared->second.before, shared->second.wait};
    }
    Edit& edit = edits_.try_emplace({wanted.before, finding->severity, finding->space, is_early}, wanted)
                     .first->second;
    if (wanted.delay != edit.delay && !wanted.delay.empty() && !edit.delay.empty() &&
        finding->kind != finding::Kind::kWaitStates) {
      if (edit.delay.find(wanted.delay) == std::string::npos) edit.delay += "\n" + wanted.delay;
    } else if (std::pair(wanted.delay.size(), wanted.delay) > std::pair(edit.delay.size(), edit.delay)) {
      edit.delay = wanted.delay;  // The longer run of s_nop.
    }
    edit.wait.Require(wanted.wait);
    if (edit.lead == nullptr || (own_place == edit.before && OwnPlace(*edit.lead) != edit.before))
      edit.lead = finding;
    edit_of_[finding] = &edit;
  }
  uint32_t number = 0;
  for (auto& [key, edit] : edits_) edit.number = ++number;
}

void Diagnosis::TraceValues(std::span<Finding* const> findings) {
  std::vector<flow::Value> values;
  std::vector<const Finding*> owners;
  for (const Finding* finding : findings) {
    if (!IsRegisterError(*finding)) continue;
    // An overwritten source spoils what its reader does, and a late result whatever comes after.
    const bool spoils_producer = finding->kind == finding::Kind::kSourceOverwritten;
    values.push_back({spoils_producer ? finding->producer.value_or(0) : finding->consumer, finding->registers,
                      finding->consumer_writes && !spoils_producer});
    owners.push_back(finding);
  }
  const std::vector<uint8_t> destinations = flow::Destinations(graph_, values);
  for (size_t i = 0; i < owners.size(); ++i) destinations_[owners[i]] = destinations[i];
}

std::optional<InstructionIndex> Diagnosis::PlaceOfEdit(const Finding& finding) const {
  const auto edit = edit_of_.find(&finding);
  return edit == edit_of_.end() ? std::nullopt : std::optional(edit->second->before);
}

bool Diagnosis::Leads(const Finding& finding) const {
  const auto edit = edit_of_.find(&finding);
  return edit == edit_of_.end() || edit->second->lead == &finding;
}

// A wait further on in the block that would do, with no memory instruction between.
std::optional<InstructionIndex> Diagnosis::LateWait(const Edit& edit) const {
  const isa::Program& program = *graph_.program;
  for (InstructionIndex at = edit.before; at < edit.before + kFarthestLateWait; ++at) {
    if ((at > edit.before && starts_block_[at]) || !program[at].tickets.empty()) break;
    if (repair::Implies(program[at].wait, edit.wait)) return at;
  }
  return std::nullopt;
}

v1::Remedy Diagnosis::Describe(const Edit& edit, const Locator& locator) const {
  const isa::Program& program = *graph_.program;
  v1::Remedy remedy;
  remedy.set_number(edit.number);
  *remedy.mutable_before() = locator.At(edit.before);
  const auto choose = [&](v1::Remedy::Action action, InstructionIndex existing, const std::string& text) {
    remedy.set_action(action);
    *remedy.mutable_existing() = locator.At(existing);
    remedy.set_instructions(text);
    return remedy;
  };
  if (edit.lead->rule == repair::kEarlyLoad)
    return choose(v1::Remedy::MOVE_LOAD, edit.lead->producer.value_or(0), "");
  if (edit.delay.empty()) {
    for (InstructionIndex at = edit.before; !starts_block_[at] && program[at - 1].is_wait; --at) {
      if (!repair::SharesCounter(program[at - 1].wait, edit.wait)) continue;
      return choose(v1::Remedy::CHANGE_WAIT, at - 1,
                    isa::WaitText(program.target, repair::Strongest(program[at - 1].wait, edit.wait)));
    }
    if (const std::optional<InstructionIndex> late = LateWait(edit))
      return choose(v1::Remedy::MOVE_WAIT, *late, program[*late].text);
  }
  remedy.set_action(v1::Remedy::INSERT);
  remedy.set_instructions(RemedyText(program.target, edit.wait, edit.delay));
  return remedy;
}

void Diagnosis::Write(const Finding& finding, const Locator& locator, v1::Finding& out) const {
  if (const auto edit = edit_of_.find(&finding); edit != edit_of_.end())
    *out.mutable_remedy() = Describe(*edit->second, locator);
  if (const auto found = destinations_.find(&finding); found != destinations_.end()) {
    for (const auto& [bit, reach] : {std::pair(flow::kAddress, v1::ADDRESS),
                                     {flow::kGlobalStore, v1::GLOBAL_STORE},
                                     {flow::kLdsStore, v1::LDS_STORE},
                                     {flow::kControl, v1::CONTROL}}) {
      if ((found->second & bit) != 0) out.add_reaches(reach);
    }
  }
  uint32_t length = 0;
  for (const Finding::Run run : finding.path) length += run.end - run.begin;
  if (finding.producer && length >= 2) out.set_distance(length - 2);
}

}  // namespace wavegate::verify
