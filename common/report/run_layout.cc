#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/kernel_names.h"
#include "common/report/cause_layout.h"
#include "common/report/finding_layout.h"
#include "common/report/layout.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

constexpr size_t kNotesShown = 5;
constexpr size_t kPlacesShown = 10;

struct Entry {
  const v1::FileReport* file;
  const v1::KernelReport* kernel;
};

// By position.
std::vector<Entry> AllKernels(const v1::Report& report) {
  std::vector<Entry> kernels;
  for (const v1::FileReport& file : report.files()) {
    for (const v1::KernelReport& kernel : file.kernels()) kernels.push_back({&file, &kernel});
  }
  return kernels;
}

std::vector<const v1::Finding*> FindingsOf(const v1::KernelReport& kernel, const std::string& cause) {
  std::vector<const v1::Finding*> findings = OpenFindings(kernel);
  std::erase_if(findings, [&](const v1::Finding* finding) { return finding->cause() != cause; });
  return findings;
}

class Body {
 public:
  Body(const v1::Report& report, const Style& style, Page& page)
      : report_(report), style_(style), page_(page), kernels_(AllKernels(report)), fold_(Names()) {}

  void Write() {
    WriteCauseTable(report_.causes(), "", style_, page_);
    if (!style_.cause.empty()) return WriteCause();
    if (!style_.verbose)
      WriteExamples(
          report_.causes(), "", style_, [this](const v1::Cause& cause) { WriteOtherPlaces(cause); }, page_);
    ChooseKernels();
    for (const v1::FileReport& file : report_.files()) WriteFile(file);
    WriteRest();
  }

 private:
  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    names.reserve(kernels_.size());
    for (const Entry& entry : kernels_) names.push_back(entry.kernel->name());
    return names;
  }

  std::string Name(const v1::KernelReport& kernel) const {
    if (!kernel.demangled_name().empty())
      return style_.verbose ? kernel.demangled_name() : KernelName(kernel);
    return style_.verbose ? kernel.name() : fold_(kernel.name());
  }

  // In a small run, a line for each edit that the cause needs besides its example's.
  void WriteOtherPlaces(const v1::Cause& cause) const {
    if (kernels_.size() > kFew) return;
    size_t places = 0;
    for (const uint32_t position : cause.kernel_positions()) {
      if (position >= kernels_.size()) continue;
      const auto [file, kernel] = kernels_[position];
      for (const Group& group : ByEdit(FindingsOf(*kernel, cause.id()))) {
        const v1::Finding& first = *group.front();
        if (position == cause.example_position() && first.fingerprint() == cause.example().fingerprint())
          continue;
        const std::string fix = first.has_remedy() ? FixOf(first, group.size()) : first.message();
        if (++places <= kPlacesShown)
          page_.Heading(3, {PlaceIn(file->name(), first.consumer()) + ":"},
                        absl::StrCat("the same in ", Name(*kernel), ": ", fix), {});
      }
    }
    if (places > kPlacesShown)
      page_.Facts({{"note", absl::StrCat(Counted(places - kPlacesShown, "more place"), ", which --cause ",
                                         cause.id(), " shows")}});
  }

  void WriteCause() {
    for (const auto& [file, kernel] : kernels_) {
      const std::vector<const v1::Finding*> findings = FindingsOf(*kernel, style_.cause);
      if (findings.empty()) continue;
      page_.Heading(2, {}, absl::StrCat(Name(*kernel), " (", kernel->arch(), ") of ", file->name()), {});
      for (const Group& group : ByEdit(findings)) WriteGroup(file->name(), group, "", page_);
    }
  }

  // The causes speak for the findings of a large run, which leaves the kernels whose output is wrong.
  void ChooseKernels() {
    for (const auto& [file, kernel] : kernels_) {
      const bool is_wrong =
          std::ranges::count(kernel->replays(), v1::Replay::MISMATCHED, &v1::Replay::outcome) > 0;
      if (style_.verbose || kernels_.size() <= kFew || (is_wrong && shown_.size() < kKernelsShown))
        shown_.insert(kernel);
    }
  }

  void WriteFile(const v1::FileReport& file) {
    const auto is_shown = [&](const v1::KernelReport& kernel) { return shown_.contains(&kernel); };
    if (!style_.verbose && report_.files_size() > kFew && file.error().empty() &&
        std::ranges::none_of(file.kernels(), is_shown)) {
      for (const std::string& note : file.notes()) ++notes_[note];
      return;
    }
    page_.Heading(1, {}, file.name(), {});
    page_.Facts(FileFacts(file));
    for (const v1::KernelReport& kernel : file.kernels()) {
      if (!is_shown(kernel)) continue;
      WriteKernel(Name(kernel), kernel, page_);
      if (!style_.verbose) continue;
      std::multimap<v1::Severity, const v1::Finding*, std::greater<>> findings;
      for (const v1::Finding& finding : kernel.findings()) findings.emplace(finding.severity(), &finding);
      for (const auto& [severity, finding] : findings) WriteGroup(file.name(), {finding}, "", page_);
    }
  }

  // Counts the kernels that have no section, with their gaps by cause and what most of them have to say.
  void WriteRest() {
    struct Gaps {
      const v1::Gap* example;
      std::vector<std::string> names;
    };
    std::map<std::string, Gaps> by_cause;
    std::map<v1::Verdict, size_t> verdicts;
    for (const auto& [file, kernel] : kernels_) {
      if (shown_.contains(kernel)) continue;
      ++verdicts[kernel->verdict()];
      std::set<std::string> causes;
      for (const v1::Gap& gap : kernel->gaps()) {
        if (causes.insert(gap.cause()).second)
          by_cause.try_emplace(gap.cause(), &gap).first->second.names.push_back(KernelName(*kernel));
      }
      for (const std::string& note : kernel->notes()) ++notes_[note];
    }
    if (verdicts.empty()) return;
    std::vector<Fact> facts;
    facts.reserve(by_cause.size() + kNotesShown);
    for (const auto& [cause, gaps] : by_cause) {
      facts.push_back(
          {"inconclusive",
           absl::StrCat(Counted(gaps.names.size(), "kernel"), " (", ShortList(FoldNames(gaps.names)), ")",
                        cause.empty() ? "" : " by " + cause, ", such as: ", gaps.example->reason())});
    }
    std::multimap<size_t, std::string, std::greater<>> commonest;
    for (const auto& [note, count] : notes_) commonest.emplace(count, note);
    for (const auto& [count, note] : commonest) {
      if (facts.size() < by_cause.size() + kNotesShown) facts.push_back({Counted(count, "time"), note});
    }
    page_.Heading(
        1, {},
        absl::StrFormat("%s not shown: %d clean, %d with hazards, %d inconclusive; --verbose shows all",
                        Counted(kernels_.size() - shown_.size(), "kernel"), verdicts[v1::CLEAN],
                        verdicts[v1::HAZARD], verdicts[v1::INCONCLUSIVE]),
        {});
    page_.Facts(facts);
  }

  const v1::Report& report_;
  const Style& style_;
  Page& page_;
  const std::vector<Entry> kernels_;
  const NameFolder fold_;
  std::set<const v1::KernelReport*> shown_;
  // Those of the files and kernels that have no section, with their counts.
  std::map<std::string, size_t> notes_;
};

std::vector<Fact> RunFacts(const v1::ProgramRun& run) {
  std::string launches = absl::StrCat(run.launches());
  if (!run.targets().empty()) absl::StrAppend(&launches, " on ", absl::StrJoin(run.targets(), ", "));
  if (run.unchecked_launches() > 0)
    absl::StrAppend(&launches, ", of which --kernel left out ", run.unchecked_launches());
  std::vector<Fact> facts = {{"program", absl::StrCat("exit status ", run.exit_status())},
                             {"launches", launches}};
  for (const v1::Gap& gap : run.gaps()) facts.push_back({"inconclusive", gap.reason()});
  for (const std::string& note : run.notes()) facts.push_back({"note", note});
  return facts;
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

void WriteBody(const v1::Report& report, const Style& style, Page& page) {
  Body(report, style, page).Write();
}

void WriteSummary(const v1::Report& report, Page& page) {
  Text verdict = VerdictText(report.verdict());
  verdict.text += ":";
  page.Heading(0, verdict, Totals(report), {});

  const v1::Summary& summary = report.summary();
  std::vector<Fact> facts;
  if (summary.replays() + summary.skipped() > 0 && !report.has_run()) {
    facts.push_back(
        {"replays", absl::StrFormat("%d ran, %d validated, %d mismatched, %d skipped", summary.replays(),
                                    summary.validated(), summary.mismatched(), summary.skipped())});
  }
  for (const v1::Suppression& entry : report.stale_suppressions()) {
    facts.push_back({"stale suppression", SuppressionText(entry)});
  }
  if (report.has_run()) std::ranges::move(RunFacts(report.run()), std::back_inserter(facts));
  if (!report.engine_version().empty()) facts.push_back({"engine", report.engine_version()});
  if (summary.has_checked()) facts.push_back({"checked", summary.checked().text()});
  page.Facts(facts);
}

}  // namespace wavegate::report
