#include "server/history/hazard_ledger.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "common/report/wording.h"
#include "server/history/origin.h"
#include "server/history/triage.h"

namespace wavegate::store {
namespace {

// The file, the build and, for a wrong output, the check: each shape that was wrong has to be right again.
using SightingKey = std::tuple<std::string, std::string, std::string>;

struct Hazard {
  ledger::OpenHazard facts;
  std::map<SightingKey, ledger::Sighting> sightings;
  JobRef first;
};

void AddSorted(google::protobuf::RepeatedPtrField<std::string>& list, const std::set<std::string>& more) {
  std::set<std::string> all(list.begin(), list.end());
  all.insert(more.begin(), more.end());
  list.Assign(all.begin(), all.end());
}

std::string DescribeWrongOutput(const v1::KernelReport& report) {
  std::set<std::string> names;
  for (const v1::Replay& replay : report.replays()) {
    if (replay.outcome() == v1::Replay::MISMATCHED) names.insert(report::ReplayName(replay));
  }
  return "The output is wrong at " + report::ShortList({names.begin(), names.end()}) + ".";
}

class Step {
 public:
  Step(const std::vector<KernelRun>& runs, const std::vector<WholeTree>& trees) : trees_(trees) {
    for (const KernelRun& run : runs) {
      const diff::Run checks(run.report, run.conditions);
      for (const v1::Finding& finding : run.report.findings()) {
        if (finding.severity() == v1::ERROR) See(run, finding, checks.ChecksThatFound(finding));
      }
      for (const std::string& check : checks.wrong_outputs()) See(run, WrongOutput(run), {check});
      runs_[{run.file, run.conditions.build}].emplace_back(&run, checks);
    }
  }

  LedgerEvents Apply(ledger::State& state) {
    LedgerEvents events;
    std::set<std::string> known;
    for (const ledger::OpenHazard& old : state.hazards()) {
      known.insert(old.fingerprint());
      if (std::optional<LedgerEvents::Ended> ended = Carry(old)) events.ended.push_back(*std::move(ended));
    }
    state.Clear();
    for (auto& [fingerprint, hazard] : open_) {
      if (!known.contains(fingerprint)) events.opened.push_back({fingerprint, hazard.first});
      ledger::OpenHazard& kept = *state.add_hazards() = std::move(hazard.facts);
      for (auto& [key, sighting] : hazard.sightings) *kept.add_sightings() = std::move(sighting);
    }
    return events;
  }

 private:
  static v1::Finding WrongOutput(const KernelRun& run) {
    v1::Finding finding;
    finding.set_fingerprint(kWrongOutput);
    finding.set_kind(kWrongOutput);
    finding.set_message(DescribeWrongOutput(run.report));
    return finding;
  }

  void See(const KernelRun& run, const v1::Finding& finding, const diff::Checks& checks) {
    Hazard& hazard = open_.try_emplace(finding.fingerprint(), Hazard{.first = run.source}).first->second;
    hazard.facts.set_fingerprint(finding.fingerprint());
    hazard.facts.set_kind(finding.kind());
    hazard.facts.set_message(finding.message());
    hazard.facts.set_last_job(run.source.job);
    const auto [entry, is_new] = hazard.sightings.try_emplace(
        SightingKey(run.file, run.conditions.build, finding.kind() == kWrongOutput ? *checks.begin() : ""));
    ledger::Sighting& sighting = entry->second;
    const std::string& excuse = finding.suppression_reason();
    sighting.set_file(run.file);
    sighting.set_build(run.conditions.build);
    sighting.set_suppressed((is_new || sighting.suppressed()) && !excuse.empty() &&
                            !excuse.starts_with(kTriagedAs));
    AddSorted(*sighting.mutable_checks(), checks);
    AddSorted(*sighting.mutable_trees(), {run.source.tree});
  }

  // Keeps those of the hazard's sightings that this moment neither replaces nor ends.
  std::optional<LedgerEvents::Ended> Carry(const ledger::OpenHazard& old) {
    LedgerEvents::Ended ended = {old, {}, false};
    for (const ledger::Sighting& sighting : old.sightings()) {
      if (const JobRef* proof = FindRecheck(old, sighting)) {
        if (!ended.is_removed) ended.by = *proof;
      } else if (const JobRef* tree = FindRemoval(sighting)) {
        ended.by = *tree;
        ended.is_removed = true;
      } else {
        const auto [entry, is_new] = open_.try_emplace(old.fingerprint());
        if (is_new) (entry->second.facts = old).clear_sightings();
        entry->second.sightings.try_emplace(SightingKey(sighting.file(), sighting.build(),
                                                        old.kind() == kWrongOutput ? sighting.checks(0) : ""),
                                            sighting);
      }
    }
    if (open_.contains(old.fingerprint())) return std::nullopt;
    return ended;
  }

  const JobRef* FindRecheck(const ledger::OpenHazard& hazard, const ledger::Sighting& sighting) const {
    const auto alike = runs_.find({sighting.file(), sighting.build()});
    if (alike == runs_.end()) return nullptr;
    v1::Finding finding;
    finding.set_fingerprint(hazard.fingerprint());
    finding.set_kind(hazard.kind());
    finding.set_severity(v1::ERROR);
    const diff::Checks found_by(sighting.checks().begin(), sighting.checks().end());
    for (const auto& [run, checks] : alike->second) {
      if (hazard.kind() == kWrongOutput ? checks.Validates(sighting.checks(0))
                                        : checks.WouldFind(finding, found_by))
        return &run->source;
    }
    return nullptr;
  }

  // A job of a named part of the tree answers only for what that part's jobs saw.
  const JobRef* FindRemoval(const ledger::Sighting& sighting) const {
    if (runs_.contains({sighting.file(), sighting.build()})) return nullptr;
    for (const WholeTree& tree : trees_) {
      const auto covers = [&](const std::string& seen_in) {
        return (seen_in.empty() ? kEntireTree : seen_in) == tree.source.tree;
      };
      if (tree.build == sighting.build() && std::ranges::any_of(sighting.trees(), covers))
        return &tree.source;
    }
    return nullptr;
  }

  const std::vector<WholeTree>& trees_;
  // By file and build.
  std::map<std::pair<std::string, std::string>, std::vector<std::pair<const KernelRun*, diff::Run>>> runs_;
  // By fingerprint.
  std::map<std::string, Hazard> open_;
};

}  // namespace

LedgerEvents Advance(ledger::State& state, const std::vector<KernelRun>& runs,
                     const std::vector<WholeTree>& trees) {
  return Step(runs, trees).Apply(state);
}

}  // namespace wavegate::store
