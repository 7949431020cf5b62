#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/report/layout.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

constexpr size_t kNotesShown = 5;
constexpr int kMostUrgent = 3;

using KernelSet = std::set<const v1::KernelReport*>;

// How much a kernel needs a look. 0 is not at all.
int Urgency(const v1::KernelReport& kernel) {
  if (kernel.verdict() != v1::CLEAN) return kernel.verdict() == v1::HAZARD ? kMostUrgent : 2;
  const auto open = [](const v1::Finding& finding) { return finding.suppression_reason().empty(); };
  return std::ranges::any_of(kernel.findings(), open) ? 1 : 0;
}

std::vector<const v1::KernelReport*> AllKernels(const v1::Report& report) {
  std::vector<const v1::KernelReport*> kernels;
  for (const v1::FileReport& file : report.files()) {
    for (const v1::KernelReport& kernel : file.kernels()) kernels.push_back(&kernel);
  }
  return kernels;
}

KernelSet KernelsToShow(const v1::Report& report, bool verbose) {
  const std::vector<const v1::KernelReport*> kernels = AllKernels(report);
  if (verbose || kernels.size() <= kFew) return {kernels.begin(), kernels.end()};
  KernelSet shown;
  for (int urgency = kMostUrgent; urgency > 0; --urgency) {
    for (const v1::KernelReport* kernel : kernels) {
      if (shown.size() < kKernelsShown && Urgency(*kernel) == urgency) shown.insert(kernel);
    }
  }
  return shown;
}

// Counts the kernels that have no section, with what most of them have to say.
void WriteRest(const v1::Report& report, const KernelSet& shown, Page& page) {
  size_t rest = 0;
  size_t urgent = 0;
  std::map<std::string, size_t> notes;
  for (const v1::KernelReport* kernel : AllKernels(report)) {
    if (shown.contains(kernel)) continue;
    ++rest;
    urgent += Urgency(*kernel) > 0 ? 1 : 0;
    for (const v1::Gap& gap : kernel->gaps()) ++notes[gap.reason()];
    for (const std::string& note : kernel->notes()) ++notes[note];
  }
  if (rest == 0) return;
  std::multimap<size_t, std::string, std::greater<>> commonest;
  for (const auto& [note, count] : notes) commonest.emplace(count, note);
  std::vector<Fact> facts;
  for (const auto& [count, note] : commonest) {
    if (facts.size() < kNotesShown) facts.push_back({Counted(count, "time"), note});
  }

  const std::string state =
      urgent == 0 ? "all clean" : absl::StrCat(urgent, " of them with findings or inconclusive");
  page.Heading(1, {},
               absl::StrFormat("%s not shown, %s; --verbose shows all", Counted(rest, "kernel"), state), {});
  page.Facts(facts);
}

std::vector<Row> KindTable(const v1::Report& report) {
  struct Tally {
    size_t findings = 0;
    KernelSet kernels;
  };
  std::map<std::pair<int, std::string>, Tally> tallies;  // By falling severity, then kind.
  for (const v1::KernelReport* kernel : AllKernels(report)) {
    for (const v1::Finding& finding : kernel->findings()) {
      if (!finding.suppression_reason().empty()) continue;
      Tally& tally = tallies[{-finding.severity(), finding.kind()}];
      ++tally.findings;
      tally.kernels.insert(kernel);
    }
  }
  std::vector<Row> rows = {Row{{"severity"}, {"kind"}, {"findings"}, {"kernels"}}};
  for (const auto& [key, tally] : tallies) {
    rows.push_back({{SeverityText(static_cast<v1::Severity>(-key.first))},
                    {key.second},
                    {absl::StrCat(tally.findings)},
                    {absl::StrCat(tally.kernels.size())}});
  }
  return rows;
}

std::string Totals(const v1::Report& report) {
  const v1::Summary& summary = report.summary();
  std::vector<std::string> parts = {Counted(summary.kernels(), "kernel"), Counted(summary.errors(), "error"),
                                    Counted(summary.warnings(), "warning")};
  if (report.files_size() > 1) parts[0] += " in " + Counted(report.files_size(), "file");
  if (summary.suppressed() > 0) parts.push_back(absl::StrCat(summary.suppressed(), " suppressed"));
  if (summary.inconclusive() > 0) parts.push_back(absl::StrCat(summary.inconclusive(), " inconclusive"));
  const auto refused =
      std::ranges::count_if(report.files(), [](const v1::FileReport& file) { return !file.error().empty(); });
  const auto unchecked =
      std::ranges::count(report.files(), 0, [](const v1::FileReport& file) { return file.kernels_size(); });
  if (refused > 0) parts.push_back(Counted(refused, "file") + " refused");
  if (unchecked > refused) parts.push_back(Counted(unchecked - refused, "file") + " with nothing to check");
  return absl::StrJoin(parts, ", ");
}

}  // namespace

std::vector<Fact> FileFacts(const v1::FileReport& file) {
  std::vector<Fact> facts;
  if (!file.sha256().empty()) facts.push_back({"sha256", file.sha256()});
  if (!file.error().empty()) facts.push_back({"refused", file.error()});
  if (file.kernels_size() > 1) {
    const auto count = [&](v1::Verdict verdict) {
      return std::ranges::count(file.kernels(), verdict, &v1::KernelReport::verdict);
    };
    facts.push_back(
        {"kernels", absl::StrFormat("%d clean, %d with hazards, %d inconclusive", count(v1::CLEAN),
                                    count(v1::HAZARD), count(v1::INCONCLUSIVE))});
  }
  for (const std::string& note : file.notes()) facts.push_back({"note", note});
  return facts;
}

void WriteFiles(const v1::Report& report, bool verbose, Page& page) {
  const KernelSet shown = KernelsToShow(report, verbose);
  const auto is_shown = [&](const v1::KernelReport& kernel) { return shown.contains(&kernel); };
  for (const v1::FileReport& file : report.files()) {
    const bool wanted = verbose || report.files_size() <= kFew || !file.error().empty() ||
                        std::ranges::any_of(file.kernels(), is_shown);
    if (!wanted) continue;
    page.Heading(1, {}, file.name(), {});
    page.Facts(FileFacts(file));
    for (const v1::KernelReport& kernel : file.kernels()) {
      if (is_shown(kernel)) WriteKernel(file, kernel, verbose, page);
    }
  }
  WriteRest(report, shown, page);
}

void WriteSummary(const v1::Report& report, Page& page) {
  Text verdict = VerdictText(report.verdict());
  verdict.text += ":";
  page.Heading(0, verdict, Totals(report), {});

  const v1::Summary& summary = report.summary();
  std::vector<Fact> facts;
  if (summary.replays() + summary.skipped() > 0) {
    facts.push_back(
        {"replays", absl::StrFormat("%d ran, %d validated, %d mismatched, %d skipped", summary.replays(),
                                    summary.validated(), summary.mismatched(), summary.skipped())});
  }
  for (const v1::Suppression& entry : report.stale_suppressions()) {
    facts.push_back({"stale suppression", SuppressionText(entry)});
  }
  facts.push_back({"engine", report.engine_version()});
  if (const std::vector<Row> kinds = KindTable(report); summary.kernels() > kFew && kinds.size() > 1) {
    page.Facts(std::exchange(facts, {}));
    page.Table(kinds);
  }
  if (summary.has_checked()) facts.push_back({"checked", summary.checked().text()});
  page.Facts(facts);
}

}  // namespace wavegate::report
