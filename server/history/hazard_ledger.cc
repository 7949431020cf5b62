#include "server/history/hazard_ledger.h"

#include <algorithm>

#include "common/report/wording.h"
#include "server/history/triage.h"

namespace wavegate::store {
namespace {

std::set<std::string> ReplaysThatEnded(const v1::KernelReport& report,
                                       std::initializer_list<v1::Replay::Outcome> outcomes) {
  std::set<std::string> names;
  for (const v1::Replay& replay : report.replays()) {
    if (std::ranges::count(outcomes, replay.outcome()) > 0) names.insert(report::ReplayName(replay));
  }
  return names;
}

// What a run has, each as a record that knows nothing of other runs.
std::vector<HazardRecord> Sightings(const v1::KernelReport& report) {
  std::map<std::string, std::set<std::string>> replays_by_fingerprint;
  for (const v1::Replay& replay : report.replays()) {
    for (const std::string& fingerprint : replay.fingerprints())
      replays_by_fingerprint[fingerprint].insert(report::ReplayName(replay));
  }
  std::vector<HazardRecord> seen;
  for (const v1::Finding& finding : report.findings()) {
    if (finding.severity() != v1::ERROR) continue;
    const std::string& excuse = finding.suppression_reason();
    seen.push_back({.fingerprint = finding.fingerprint(),
                    .kind = finding.kind(),
                    .message = finding.message(),
                    .suppressed = !excuse.empty() && !excuse.starts_with(kTriagedAs),
                    .by_static = std::ranges::count(finding.found_by(), v1::STATIC) > 0,
                    .replays = replays_by_fingerprint[finding.fingerprint()]});
  }
  if (const auto wrong = ReplaysThatEnded(report, {v1::Replay::MISMATCHED}); !wrong.empty()) {
    seen.push_back(
        {.fingerprint = kWrongOutput,
         .kind = kWrongOutput,
         .message = "The output is wrong at " + report::ShortList({wrong.begin(), wrong.end()}) + ".",
         .replays = wrong});
  }
  return seen;
}

void Update(HazardRecord& hazard, HazardRecord seen, const KernelRun& run) {
  hazard.fingerprint = std::move(seen.fingerprint);
  hazard.kind = std::move(seen.kind);
  hazard.message = std::move(seen.message);
  hazard.last_job = run.job;
  hazard.suppressed = seen.suppressed;
  hazard.by_static |= seen.by_static;
  // A replay that no longer hits it cannot tell when it has gone.
  for (const std::string& name : ReplaysThatEnded(run.report, {v1::Replay::VALIDATED}))
    hazard.replays.erase(name);
  if (hazard.kind != kWrongOutput && !seen.replays.empty()) hazard.replays.clear();
  hazard.replays.merge(seen.replays);
}

bool WouldFind(const KernelRun& run, const HazardRecord& hazard) {
  const v1::KernelReport& report = run.report;
  if (!report.gaps().empty() || hazard.other_files.contains(run.file)) return false;
  if (hazard.kind == kWrongOutput)
    return std::ranges::includes(ReplaysThatEnded(report, {v1::Replay::VALIDATED}), hazard.replays);

  const std::set<std::string> ran =
      ReplaysThatEnded(report, {v1::Replay::VALIDATED, v1::Replay::MISMATCHED, v1::Replay::NO_REFERENCE});
  const bool replayed =
      std::ranges::any_of(hazard.replays, [&](const auto& name) { return ran.contains(name); });
  if (!hazard.by_static) return replayed;
  // What the static pass only warns of, it may have taken a replay to make an error.
  const bool is_warning =
      std::ranges::count(report.findings(), hazard.fingerprint, &v1::Finding::fingerprint) > 0;
  return std::ranges::count(report.analyses(), v1::STATIC) > 0 &&
         (replayed || !is_warning || hazard.replays.empty());
}

}  // namespace

void HazardLedger::Carry(HazardRecord hazard) { open_[hazard.fingerprint] = std::move(hazard); }

void HazardLedger::AddCommit(int64_t commit, const std::vector<KernelRun>& runs) {
  std::set<std::string> present;
  for (const KernelRun& run : runs) {
    for (HazardRecord& seen : Sightings(run.report)) {
      present.insert(seen.fingerprint);
      HazardRecord& hazard =
          open_.try_emplace(seen.fingerprint, HazardRecord{.first_commit = commit, .first_job = run.job})
              .first->second;
      Update(hazard, std::move(seen), run);
      for (const KernelRun& other : runs) {
        if (other.job == run.job && other.file != run.file) hazard.other_files.insert(other.file);
      }
      hazard.other_files.erase(run.file);
    }
  }
  std::erase_if(open_, [&](const auto& entry) {
    const auto& [fingerprint, hazard] = entry;
    if (present.contains(fingerprint)) return false;
    const auto proof =
        std::ranges::find_if(runs, [&](const KernelRun& run) { return WouldFind(run, hazard); });
    if (proof == runs.end()) return false;
    HazardRecord& fixed = fixed_.emplace_back(hazard);
    fixed.fixed_commit = commit;
    fixed.fixed_job = proof->job;
    return true;
  });
}

std::vector<HazardRecord> HazardLedger::records() const {
  std::vector<HazardRecord> all = fixed_;
  for (const auto& [fingerprint, hazard] : open_) all.push_back(hazard);
  return all;
}

}  // namespace wavegate::store
