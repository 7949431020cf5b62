#include "analyzers/verify/launch_rows.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace wavegate::verify {
namespace {

using finding::Finding;

// A row stands for one grid and block, and one more for all the others.
constexpr size_t kMostSizes = 6;

std::string SizeText(std::span<const uint32_t> sizes) {
  while (sizes.size() > 1 && sizes.back() == 1) sizes = sizes.first(sizes.size() - 1);
  return absl::StrJoin(sizes, "x");
}

}  // namespace

std::string WhyStopped(const finding::Findings& found) {
  if (!found.gaps.empty()) return found.gaps.front().reason;
  const bool deadlock = std::ranges::count(found.findings, finding::Kind::kDeadlock, &Finding::kind) > 0;
  return deadlock ? "it deadlocks" : "it stopped early";
}

bool LaunchRows::Add(const device::Launch& launch, races::RunResult result) {
  const std::string sizes = absl::StrCat("grid ", SizeText(launch.grid), ", block ", SizeText(launch.block));
  last_ = std::ranges::find(rows_, sizes, [](const ReplayRow& row) { return row.row.settings(0); }) -
          rows_.begin();
  last_ = std::min(last_, kMostSizes);
  if (last_ == rows_.size()) {
    v1::Replay& added = rows_.emplace_back().row;
    added.add_settings(last_ == kMostSizes ? "other sizes" : sizes);
    added.set_outcome(v1::Replay::NO_REFERENCE);
  }
  ++launches_;
  ReplayRow& own = rows_[last_];
  own.row.set_launches(own.row.launches() + 1);
  own.row.set_instructions(own.row.instructions() + result.instructions);
  if (!result.completed && own.row.outcome() != v1::Replay::INCOMPLETE) {
    own.row.set_outcome(v1::Replay::INCOMPLETE);
    own.row.set_reason(WhyStopped(result.found));
  }
  own.executed.resize(result.executed.size());
  for (size_t index = 0; index < result.executed.size(); ++index) {
    if (result.executed[index]) own.executed[index] = true;
  }

  bool is_new = false;
  for (Finding& found : result.found.findings) is_new |= AddToLast(std::move(found));
  for (finding::Gap& gap : result.found.gaps) {
    if (std::ranges::count(gaps_, gap.reason, &finding::Gap::reason) != 0) continue;
    gaps_.push_back(std::move(gap));
    is_new = true;
  }
  return is_new;
}

bool LaunchRows::AddToLast(Finding finding) {
  ReplayRow& own = rows_.at(last_);
  const finding::Key key = KeyOf(finding);
  const auto [known, is_first] = known_.try_emplace(key, finding.severity);
  const bool is_new = is_first || finding.severity > known->second;
  known->second = std::max(known->second, finding.severity);
  if (is_new || std::ranges::count(own.found.findings, key, finding::KeyOf) == 0) {
    own.found.findings.push_back(std::move(finding));
    own.dispatches.push_back(launches_);
  }
  return is_new;
}

KernelReplays LaunchRows::Replays() const { return {.rows = rows_, .gaps = gaps_, .are_real = true}; }

}  // namespace wavegate::verify
