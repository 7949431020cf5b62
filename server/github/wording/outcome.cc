#include "server/github/wording/outcome.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/utf8.h"
#include "common/report/wording.h"

namespace wavegate::github {
namespace {

using Change = v1::KernelChange;
using report::Counted;

constexpr size_t kLongestName = 120;

bool IsNews(const v1::FindingChange& entry) {
  return (entry.state() == v1::FindingChange::NEW || entry.state() == v1::FindingChange::FIXED) &&
         entry.finding().suppression_reason().empty();
}

bool AnyKernel(const Outcome& outcome, bool (*holds)(const Change&)) {
  return std::ranges::any_of(outcome.parts, [&](const PartResult& part) {
    return std::ranges::any_of(part.comparison.kernels(), holds);
  });
}

}  // namespace

Standing StandingOf(const Outcome& outcome) {
  if (AnyKernel(outcome, [](const Change& change) { return change.verdict() == v1::HAZARD; }))
    return Standing::kHazard;
  if (!Doubts(outcome).empty()) return Standing::kInconclusive;
  if (!outcome.run.awaited().empty()) return Standing::kWaiting;
  const bool is_changed = AnyKernel(outcome, [](const Change& change) { return Urgency(change) > 0; });
  return is_changed ? Standing::kClean : Standing::kNoChange;
}

std::string Headline(const Outcome& outcome) {
  size_t hazards = 0;
  size_t warnings = 0;
  size_t fixed = 0;
  size_t mismatches = 0;
  for (const News& news : NewsOf(outcome)) {
    const bool fails = news.finding->severity() >= outcome.run.config().fail_on();
    if (news.is_new) ++(fails ? hazards : warnings);
    if (!news.is_new && fails) ++fixed;
  }
  for (const PartResult& part : outcome.parts) mismatches += part.comparison.summary().new_mismatches();

  const Standing standing = StandingOf(outcome);
  std::vector<std::string> parts;
  if (standing == Standing::kNoChange) parts.emplace_back("no kernel changed");
  if (standing == Standing::kClean) parts.emplace_back("no new hazard");
  if (standing == Standing::kWaiting) parts.emplace_back("waiting for kernels to be built");
  if (standing == Standing::kInconclusive) parts.emplace_back("inconclusive");
  if (hazards > 0) parts.push_back(Counted(hazards, "new hazard"));
  if (mismatches > 0) parts.push_back(Counted(mismatches, "newly wrong output"));
  if (warnings > 0) parts.push_back(Counted(warnings, "new warning"));
  if (fixed > 0) parts.push_back(Counted(fixed, "hazard") + " fixed");
  return absl::StrJoin(parts, ", ");
}

std::vector<std::string> Doubts(const Outcome& outcome) {
  std::vector<std::string> doubts(outcome.run.problems().begin(), outcome.run.problems().end());
  std::set<std::string> seen;
  const auto add = [&](const std::string& doubt) {
    if (seen.insert(doubt).second) doubts.push_back(doubt);
  };
  // An earlier file that was refused leaves no doubt: every finding of the later one then counts as new.
  for (const PartResult& part : outcome.parts) {
    for (const v1::FileReport& file : part.comparison.after().files()) {
      if (!file.error().empty())
        add(file.error().starts_with(file.name()) ? file.error() : file.name() + ": " + file.error());
    }
    for (const Change& change : part.comparison.kernels()) {
      if (change.doubts().empty()) continue;
      const v1::KernelReport& kernel = LastSide(change).kernel();
      add(absl::StrCat(Clip(kernel.name(), kLongestName), ": ", absl::StrJoin(change.doubts(), "; "),
                       kernel.gaps().empty() ? "" : ": " + report::GapText(kernel.gaps(0))));
    }
  }
  return doubts;
}

int Urgency(const Change& change) {
  if (change.verdict() != v1::CLEAN) return change.verdict() == v1::HAZARD ? 4 : 3;
  if (std::ranges::any_of(change.findings(), IsNews)) return 2;
  return change.kind() == Change::IDENTICAL ? 0 : 1;
}

const Change::Side& LastSide(const Change& change) {
  return change.has_after() ? change.after() : change.before();
}

std::vector<News> NewsOf(const Outcome& outcome) {
  std::multimap<std::pair<bool, int>, News> ranked;
  std::set<std::string> seen;
  for (const PartResult& part : outcome.parts) {
    for (const Change& change : part.comparison.kernels()) {
      const Change::Side& side = LastSide(change);
      for (const v1::FindingChange& entry : change.findings()) {
        const v1::Finding& finding = entry.finding();
        const bool is_new = entry.state() == v1::FindingChange::NEW;
        const std::string key =
            absl::StrCat(side.file(), "\n", side.kernel().name(), "\n", side.kernel().arch(), "\n",
                         finding.fingerprint(), "\n", entry.state());
        if (IsNews(entry) && seen.insert(key).second)
          ranked.emplace(std::pair(!is_new, -finding.severity()), News{&part, &change, &finding, is_new});
      }
    }
  }
  std::vector<News> news;
  news.reserve(ranked.size());
  for (const auto& [rank, entry] : ranked) news.push_back(entry);
  return news;
}

std::string SourcePath(const bot::Part& part, const std::string& input, const std::string& included) {
  for (const bot::Part::Source& source : part.sources()) {
    if (source.input() == input && source.name() == included) return source.path();
  }
  return "";
}

std::string PageOf(const Outcome& outcome, const bot::Part& part) {
  const std::string& before = part.before().id();
  const std::string& after = part.after().id();
  return outcome.service_url + "/jobs/" + after + (before.empty() || after.empty() ? "" : "/compare/") +
         before;
}

std::string Clip(const std::string& text, size_t most_bytes) {
  constexpr std::string_view kGap = "...";
  if (text.size() <= most_bytes) return WithoutInvalidUtf8(text);
  const size_t half = (most_bytes - kGap.size()) / 2;
  return WithoutInvalidUtf8(text.substr(0, half) + std::string(kGap) + text.substr(text.size() - half));
}

}  // namespace wavegate::github
