#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/report/advice.h"
#include "common/report/checked.h"
#include "common/report/kind_texts.h"
#include "common/report/layout.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

// One entry for each form of wait: its lowest count, and how many others there are.
std::string WaitsText(const std::set<std::string>& waits) {
  std::map<std::string, std::set<std::pair<size_t, std::string>>> by_form;
  for (const std::string& wait : waits) {
    std::string form = wait.substr(0, wait.find("0x"));
    std::erase_if(form, absl::ascii_isdigit);
    by_form[form].emplace(wait.size(), wait);
  }
  std::vector<std::string> entries;
  for (const auto& [form, group] : by_form) {
    entries.push_back(group.begin()->second);
    if (group.size() > 1) entries.back() += " and " + Counted(group.size() - 1, "other count");
  }
  return ShortList(entries);
}

Row ReplayRow(const v1::Replay& replay, const std::map<std::string, const v1::Finding*>& findings) {
  size_t races = 0;
  size_t others = 0;
  std::set<std::string> waits;
  for (const std::string& fingerprint : replay.fingerprints()) {
    const auto found = findings.find(fingerprint);
    if (found == findings.end()) continue;
    ++(IsRace(found->second->kind()) ? races : others);
    if (!found->second->required_wait().empty()) waits.insert(found->second->required_wait());
  }
  const bool ran = replay.outcome() != v1::Replay::SKIPPED;
  const Tone tone = replay.outcome() == v1::Replay::MISMATCHED   ? Tone::kBad
                    : replay.outcome() == v1::Replay::INCOMPLETE ? Tone::kDoubtful
                                                                 : Tone::kPlain;
  return {{replay.has_solution() ? absl::StrCat(replay.solution()) : "none"},
          {ReplayName(replay)},
          {ran ? absl::StrCat(races) : "", races > 0 ? Tone::kBad : Tone::kPlain},
          {others > 0 ? absl::StrCat(others) : "", Tone::kBad},
          {waits.empty() && ran ? "none" : WaitsText(waits)},
          {OutcomeText(replay), tone}};
}

std::vector<Row> ReplayTable(const v1::KernelReport& kernel) {
  std::map<std::string, const v1::Finding*> findings;
  for (const v1::Finding& finding : kernel.findings()) {
    if (finding.suppression_reason().empty()) findings[finding.fingerprint()] = &finding;
  }
  std::vector<Row> rows = {
      Row{{"solution"}, {"shape"}, {"races"}, {"other findings"}, {"required waits"}, {"validation"}}};
  for (const v1::Replay& replay : kernel.replays()) rows.push_back(ReplayRow(replay, findings));
  constexpr int kOthers = 3;
  if (std::all_of(rows.begin() + 1, rows.end(), [](const Row& row) { return row[kOthers].text.empty(); })) {
    for (Row& row : rows) row.erase(row.begin() + kOthers);
  }
  if (std::ranges::none_of(kernel.replays(), &v1::Replay::has_solution)) {
    for (Row& row : rows) row.erase(row.begin());
  }
  return rows;
}

std::string ShareText(uint32_t part, uint32_t whole, const std::string& noun) {
  const std::string percent = whole == 0 ? "" : absl::StrCat(" (", uint64_t{100} * part / whole, "%)");
  return absl::StrCat(part, " of ", Counted(whole, noun), percent);
}

std::vector<Fact> KernelFacts(const v1::KernelReport& kernel) {
  std::vector<Fact> facts;
  if (!kernel.analyses().empty()) {
    facts.push_back({"checked", Counted(kernel.instructions(), "instruction") + ", by " +
                                    AnalysesText(kernel.analyses())});
  }
  if (const v1::Coverage& coverage = kernel.coverage(); kernel.has_coverage()) {
    facts.push_back({"executed", ShareText(coverage.waits_executed(), coverage.waits(), "wait") + ", " +
                                     ShareText(coverage.memory_instructions_executed(),
                                               coverage.memory_instructions(), "memory instruction")});
  }
  if (std::string lds = LdsText(kernel.lds()); !lds.empty()) facts.push_back({"LDS", std::move(lds)});
  if (!kernel.code_sha256().empty()) facts.push_back({"code sha256", kernel.code_sha256()});
  for (const v1::Gap& gap : kernel.gaps()) facts.push_back({"inconclusive", GapText(gap)});
  for (const v1::Gap& gap : kernel.accepted_gaps())
    facts.push_back({"accepted", GapText(gap) + ": " + gap.suppression_reason()});
  for (const std::string& step : NextSteps(kernel)) facts.push_back({"next", step});
  for (const std::string& note : kernel.notes()) facts.push_back({"note", note});
  return facts;
}

}  // namespace

Text VerdictText(v1::Verdict verdict) {
  return {v1::Verdict_Name(verdict), verdict == v1::CLEAN    ? Tone::kGood
                                     : verdict == v1::HAZARD ? Tone::kBad
                                                             : Tone::kDoubtful};
}

void WriteKernel(const std::string& name, const v1::KernelReport& kernel, Page& page) {
  page.Heading(2, {}, absl::StrCat(name, " (", kernel.arch(), "):"), VerdictText(kernel.verdict()));
  page.Facts(KernelFacts(kernel));
  if (!kernel.replays().empty()) page.Table(ReplayTable(kernel));
  for (const v1::Replay& replay : kernel.replays()) {
    if (!replay.has_plan()) continue;
    const std::string solution =
        replay.has_solution() ? absl::StrCat("solution ", replay.solution(), ", ") : "";
    page.Heading(3, {"plan:"}, solution + ReplayName(replay), {});
    WritePlan(replay.plan(), page);
  }
}

}  // namespace wavegate::report
