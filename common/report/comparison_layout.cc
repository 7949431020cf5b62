#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/kernel_names.h"
#include "common/report/cause_layout.h"
#include "common/report/layout.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

// How much a kernel needs a look. 0 is not at all.
int Urgency(const v1::KernelChange& change) {
  if (change.verdict() != v1::CLEAN) return change.verdict() == v1::HAZARD ? 4 : 3;
  const auto is_news = [](const v1::FindingChange& entry) {
    return entry.state() != v1::FindingChange::UNCHANGED;
  };
  if (std::ranges::any_of(change.findings(), is_news)) return 2;
  return change.kind() == v1::KernelChange::IDENTICAL ? 0 : 1;
}

std::string NameOf(const v1::KernelChange& change) {
  return KernelName((change.has_after() ? change.after() : change.before()).kernel());
}

void WriteSide(const char* label, const v1::Report& report, bool verbose, Page& page) {
  for (const v1::FileReport& file : report.files()) {
    if (!verbose && report.files_size() > kFew && file.error().empty()) continue;
    page.Heading(1, {label}, file.name(), {});
    page.Facts(FileFacts(file));
  }
}

std::string SideText(const v1::Report& report) {
  const v1::Summary& summary = report.summary();
  std::string text =
      absl::StrCat(v1::Verdict_Name(report.verdict()), ", ", Counted(summary.errors(), "error"), ", ",
                   Counted(summary.warnings(), "warning"));
  if (summary.inconclusive() > 0) absl::StrAppend(&text, ", ", summary.inconclusive(), " inconclusive");
  if (summary.replays() > 0)
    absl::StrAppend(&text, ", ", summary.validated(), " of ", Counted(summary.replays(), "replay"),
                    " validated");
  return text;
}

}  // namespace

void WriteBody(const v1::Comparison& comparison, const Style& style, Page& page) {
  WriteCauseTable(comparison.new_causes(), "new", style, page);
  WriteCauseTable(comparison.fixed_causes(), "fixed", style, page);
  std::vector<std::string> names;
  for (const v1::KernelChange& change : comparison.kernels()) names.push_back(NameOf(change));
  const NameFolder fold(names);
  const auto write = [&](const v1::KernelChange& change) {
    WriteChange(style.verbose ? NameOf(change) : fold(NameOf(change)), change, style, page);
  };
  if (!style.cause.empty()) {
    const auto has_cause = [&](const v1::FindingChange& entry) {
      return entry.finding().cause() == style.cause;
    };
    for (const v1::KernelChange& change : comparison.kernels()) {
      if (std::ranges::any_of(change.findings(), has_cause)) write(change);
    }
    return;
  }
  if (!style.verbose) WriteExamples(comparison.new_causes(), "new", style, nullptr, page);
  WriteSide("before:", comparison.before(), style.verbose, page);
  WriteSide("after:", comparison.after(), style.verbose, page);
  const bool shows_all = style.verbose || comparison.kernels_size() <= kFew;
  std::multimap<int, const v1::KernelChange*, std::greater<>> by_urgency;
  for (const v1::KernelChange& change : comparison.kernels()) by_urgency.emplace(Urgency(change), &change);
  size_t shown = 0;
  for (const auto& [urgency, change] : by_urgency) {
    if (!shows_all && (urgency == 0 || shown == kFew)) break;
    write(*change);
    ++shown;
  }
  if (const size_t rest = by_urgency.size() - shown; rest > 0) {
    page.Heading(1, {},
                 absl::StrFormat("%s not shown, %d of them identical; --verbose shows all",
                                 Counted(rest, "kernel"), by_urgency.count(0)),
                 {});
  }
}

void WriteSummary(const v1::Comparison& comparison, Page& page) {
  const v1::ComparisonSummary& summary = comparison.summary();
  Text verdict = VerdictText(comparison.verdict());
  verdict.text += ":";
  std::string totals = absl::StrCat(Counted(summary.new_errors(), "new error"), ", ",
                                    Counted(summary.new_warnings(), "new warning"));
  if (summary.fixed_errors() > 0) totals += ", " + Counted(summary.fixed_errors(), "error") + " fixed";
  if (summary.new_mismatches() > 0) totals += ", " + Counted(summary.new_mismatches(), "newly wrong output");
  if (summary.inconclusive() > 0) totals += ", " + Counted(summary.inconclusive(), "inconclusive kernel");
  page.Heading(0, verdict, totals, {});
  static constexpr char kStates[] = "%d new, %d fixed, %d unchanged";
  std::vector<Fact> facts = {
      {"errors",
       absl::StrFormat(kStates, summary.new_errors(), summary.fixed_errors(), summary.unchanged_errors())},
      {"warnings", absl::StrFormat(kStates, summary.new_warnings(), summary.fixed_warnings(),
                                   summary.unchanged_warnings())},
      {"kernels", absl::StrFormat("%d identical, %d changed, %d added, %d removed", summary.identical(),
                                  summary.changed(), summary.added(), summary.removed())},
      {"before", SideText(comparison.before())},
      {"after", SideText(comparison.after())}};
  for (const v1::Suppression& entry : comparison.after().stale_suppressions())
    facts.push_back({"stale suppression", SuppressionText(entry)});
  facts.push_back({"engine", comparison.after().engine_version()});
  if (const v1::Summary& after = comparison.after().summary(); after.has_checked())
    facts.push_back({"checked", after.checked().text()});
  page.Facts(facts);
}

}  // namespace wavegate::report
