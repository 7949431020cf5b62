#include "analyzers/verify/finding/finding_log.h"

#include <algorithm>

namespace wavegate::finding {
namespace {

auto DispatchOrder(const Finding& finding) {
  const auto& id = finding.occurrence->consumer.workgroup;
  return std::tuple(id[2], id[1], id[0]);
}

}  // namespace

bool FindingLog::Wants(const Finding& finding) {
  if (finding.severity == Severity::kInfo && !include_info_) return false;
  const auto found = findings_.find(KeyOf(finding));
  if (found == findings_.end() || found->second.severity < finding.severity) return true;
  finding::Merge(found->second, finding);
  return false;
}

void FindingLog::Add(Finding finding) {
  if (finding.severity == Severity::kInfo && !include_info_) return;
  const auto [found, is_new] = findings_.try_emplace(KeyOf(finding), finding);
  if (!is_new) finding::Merge(found->second, std::move(finding));
}

void FindingLog::Merge(FindingLog other) {
  for (auto& [key, theirs] : other.findings_) {
    const auto ours = findings_.find(key);
    if (ours != findings_.end() && ours->second.severity == theirs.severity &&
        DispatchOrder(theirs) < DispatchOrder(ours->second)) {
      std::swap(ours->second, theirs);
    }
    Add(std::move(theirs));
  }
}

std::vector<Finding> FindingLog::Take() {
  std::vector<Finding> taken;
  taken.reserve(findings_.size());
  for (auto& [key, finding] : findings_) taken.push_back(std::move(finding));
  findings_.clear();
  std::ranges::sort(taken, {}, KeyOf);
  return taken;
}

}  // namespace wavegate::finding
