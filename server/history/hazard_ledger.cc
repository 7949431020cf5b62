#include "server/history/hazard_ledger.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "common/diff/matching.h"
#include "common/report/wording.h"
#include "server/history/excuses.h"
#include "server/history/origin.h"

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

v1::Finding AsLastSeen(const ledger::OpenHazard& hazard) {
  v1::Finding finding;
  finding.set_fingerprint(hazard.last_fingerprint());
  finding.set_kind(hazard.kind());
  finding.set_severity(v1::ERROR);
  finding.set_rule(hazard.rule());
  *finding.mutable_lineage() = hazard.lineage();
  return finding;
}

class Step {
 public:
  Step(const ledger::State& state, const std::vector<KernelRun>& runs, const std::vector<WholeTree>& trees)
      : trees_(trees) {
    for (const ledger::OpenHazard& hazard : state.hazards()) {
      if (hazard.kind() != kWrongOutput) earlier_.emplace_back(hazard, AsLastSeen(hazard));
      keys_.insert(hazard.fingerprint());
    }
    for (const KernelRun& run : runs) {
      const diff::Run checks(run.report, run.conditions);
      SeeErrors(run, checks);
      for (const std::string& check : checks.wrong_outputs())
        See(run, NewHazard(kWrongOutput), WrongOutput(run), {check});
      runs_[{run.file, run.conditions.build}].emplace_back(&run, checks);
    }
  }

  LedgerEvents Apply(ledger::State& state) {
    LedgerEvents events;
    for (const ledger::OpenHazard& old : state.hazards()) {
      if (std::optional<LedgerEvents::Ended> ended = Carry(old)) events.ended.push_back(*std::move(ended));
    }
    state.Clear();
    for (auto& [fingerprint, hazard] : open_) {
      if (!keys_.contains(fingerprint)) events.opened.push_back({fingerprint, hazard.first});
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

  // The key of a hazard that is new. An open one may have had the fingerprint before it changed.
  std::string KeyFor(const std::string& fingerprint) const {
    std::string key = fingerprint;
    for (int count = 1; keys_.contains(key); ++count) key = absl::StrCat(fingerprint, "+", count);
    return key;
  }

  void SeeErrors(const KernelRun& run, const diff::Run& checks) {
    std::vector<diff::Claim> before;
    for (const auto& [hazard, finding] : earlier_) diff::AddClaims(finding, before);
    std::vector<diff::Claim> after;
    for (const v1::Finding& finding : run.report.findings()) {
      if (finding.severity() == v1::ERROR) diff::AddClaims(finding, after);
    }
    diff::Matcher matcher(before, after);
    matcher.Match();
    const auto see_again = [&](size_t earlier, const v1::Finding& finding) {
      See(run, earlier_[earlier].first, finding, checks.ChecksThatFound(finding));
    };
    std::set<const v1::Finding*> known;
    for (size_t j = 0; j < after.size(); ++j) {
      const std::optional<size_t> partner = matcher.PartnerOfLater(j);
      if (partner && known.insert(after[j].finding).second) see_again(*partner, *after[j].finding);
    }
    // These come last, so that a hazard which now has several findings is known by the one that it matched.
    for (size_t i = 0; i < before.size(); ++i) {
      if (const std::optional<size_t> partner = matcher.PartnerOfEarlier(i))
        see_again(i, *after[*partner].finding);
    }
    for (const diff::Claim& claim : after) {
      if (!known.insert(claim.finding).second) continue;
      See(run, NewHazard(KeyFor(claim.finding->fingerprint())), *claim.finding,
          checks.ChecksThatFound(*claim.finding));
    }
  }

  static ledger::OpenHazard NewHazard(const std::string& key) {
    ledger::OpenHazard hazard;
    hazard.set_fingerprint(key);
    return hazard;
  }

  void See(const KernelRun& run, const ledger::OpenHazard& old, const v1::Finding& finding,
           const diff::Checks& checks) {
    const auto [seen, is_first] = open_.try_emplace(old.fingerprint(), Hazard{.first = run.source});
    Hazard& hazard = seen->second;
    if (is_first) *hazard.facts.mutable_aliases() = old.aliases();
    AddSorted(*hazard.facts.mutable_aliases(), {finding.fingerprint()});
    hazard.facts.set_fingerprint(old.fingerprint());
    hazard.facts.set_last_fingerprint(finding.fingerprint());
    hazard.facts.set_kind(finding.kind());
    hazard.facts.set_message(finding.message());
    hazard.facts.set_cause(finding.cause());
    hazard.facts.set_rule(finding.rule());
    *hazard.facts.mutable_lineage() = finding.lineage();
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
    const v1::Finding finding = AsLastSeen(hazard);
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
  // The errors that were open before this moment, and the keys of all hazards that were.
  std::vector<std::pair<ledger::OpenHazard, v1::Finding>> earlier_;
  std::set<std::string> keys_;
  // By key.
  std::map<std::string, Hazard> open_;
};

}  // namespace

LedgerEvents Advance(ledger::State& state, const std::vector<KernelRun>& runs,
                     const std::vector<WholeTree>& trees) {
  return Step(state, runs, trees).Apply(state);
}

}  // namespace wavegate::store
