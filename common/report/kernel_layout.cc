#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/report/advice.h"
#include "common/report/checked.h"
#include "common/report/layout.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

std::string AnalysesText(const google::protobuf::RepeatedField<int>& analyses) {
  return absl::StrJoin(analyses, " and ", [](std::string* out, int analysis) {
    *out += analysis == v1::STATIC ? "static analysis" : "replay";
  });
}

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
  std::set<std::string> waits;
  for (const std::string& fingerprint : replay.fingerprints()) {
    const auto found = findings.find(fingerprint);
    if (found == findings.end()) continue;
    ++races;
    if (!found->second->required_wait().empty()) waits.insert(found->second->required_wait());
  }
  const bool ran = replay.outcome() != v1::Replay::SKIPPED;
  const Tone tone = replay.outcome() == v1::Replay::MISMATCHED   ? Tone::kBad
                    : replay.outcome() == v1::Replay::INCOMPLETE ? Tone::kDoubtful
                                                                 : Tone::kPlain;
  return {{replay.has_solution() ? absl::StrCat(replay.solution()) : "none"},
          {ReplayName(replay)},
          {ran ? absl::StrCat(races) : "", races > 0 ? Tone::kBad : Tone::kPlain},
          {waits.empty() && ran ? "none" : WaitsText(waits)},
          {OutcomeText(replay), tone}};
}

std::vector<Row> ReplayTable(const v1::KernelReport& kernel) {
  std::map<std::string, const v1::Finding*> findings;
  for (const v1::Finding& finding : kernel.findings()) {
    if (finding.suppression_reason().empty()) findings[finding.fingerprint()] = &finding;
  }
  std::vector<Row> rows = {Row{{"solution"}, {"shape"}, {"races"}, {"required waits"}, {"validation"}}};
  for (const v1::Replay& replay : kernel.replays()) rows.push_back(ReplayRow(replay, findings));
  if (std::ranges::none_of(kernel.replays(), &v1::Replay::has_solution)) {
    for (Row& row : rows) row.erase(row.begin());
  }
  return rows;
}

// The path from producer to consumer, with the missing wait drawn in where it belongs.
std::vector<Row> Excerpt(const v1::Finding& finding) {
  const auto& lines = finding.excerpt();
  const std::string& fix_address =
      (finding.has_wait_before() ? finding.wait_before() : finding.consumer()).address();
  // A loop may pass the place twice, and the later pass is the one that needs the wait.
  const auto fix_line = std::find_if(lines.rbegin(), lines.rend(), [&](const v1::ExcerptLine& line) {
    return line.location().address() == fix_address;
  });
  std::vector<Row> rows;
  for (const v1::ExcerptLine& line : lines) {
    if (line.elided_before() > 0) {
      rows.push_back(
          {{}, {}, {}, {"... " + Counted(line.elided_before(), "instruction") + " ...", Tone::kFaint}});
    }
    if (!finding.required_wait().empty() && fix_line != lines.rend() && &line == &*fix_line) {
      rows.push_back({{"+ add", Tone::kGood}, {}, {}, {finding.required_wait(), Tone::kGood}});
    }
    const Text role = line.role() == v1::ExcerptLine::PRODUCER   ? Text{"producer", Tone::kDoubtful}
                      : line.role() == v1::ExcerptLine::CONSUMER ? Text{"consumer", Tone::kBad}
                      : line.role() == v1::ExcerptLine::WAIT     ? Text{"wait"}
                                                                 : Text{};
    const v1::Location& at = line.location();
    const std::string number = absl::StrCat(at.file(), at.file().empty() ? "" : ":", at.line());
    rows.push_back({role,
                    {at.line() > 0 ? number : "", Tone::kFaint},
                    {at.address(), Tone::kFaint},
                    {at.text(), role.tone}});
  }
  return rows;
}

std::string OccurrenceText(const v1::Occurrence& first) {
  std::string text = absl::StrFormat("workgroup (%s), wave %d, lane %d",
                                     absl::StrJoin(first.workgroup(), ", "), first.wave(), first.lane());
  if (!first.producer_workgroup().empty() &&
      !std::ranges::equal(first.workgroup(), first.producer_workgroup())) {
    absl::StrAppendFormat(&text, ", against workgroup (%s), wave %d",
                          absl::StrJoin(first.producer_workgroup(), ", "), first.producer_wave());
  } else if (first.producer_wave() != first.wave()) {
    absl::StrAppend(&text, ", against wave ", first.producer_wave());
  }
  return text;
}

std::string FoundByText(const v1::Finding& finding) {
  std::vector<std::string> shapes;
  for (const v1::Shape& shape : finding.shapes()) shapes.push_back(ShapeText(shape));
  const std::string at = shapes.empty() ? "" : " at " + ShortList(shapes);
  switch (finding.confirmation()) {
    case v1::Finding::CONFIRMED:
      return "static analysis; confirmed by replay" + at;
    case v1::Finding::NOT_REACHED:
      return "static analysis; not reached by any replay";
    default:
      return AnalysesText(finding.found_by()) + at;
  }
}

void AppendCall(std::string* text, const v1::MacroCall& call) {
  absl::StrAppend(text, call.file().empty() ? "line " : call.file() + ":", call.line());
}

std::string PairsText(const v1::Finding& finding) {
  std::vector<std::string> pairs;
  for (const v1::Finding::Pair& pair : finding.pairs()) {
    pairs.push_back(PlaceText(pair.producer()) + " with " + PlaceText(pair.consumer()));
  }
  return absl::StrCat(finding.pairs_size(), " have this cause: ", ShortList(std::move(pairs)));
}

std::vector<Fact> FindingFacts(const v1::Finding& finding) {
  std::vector<Fact> facts;
  if (std::string fix = AdviceText(finding); !fix.empty()) facts.push_back({"fix", std::move(fix)});
  for (const auto& [role, at] :
       {std::pair("producer", &finding.producer()), {"consumer", &finding.consumer()}}) {
    if (at->expanded_from().empty()) continue;
    facts.push_back(
        {role, "in a macro called at " + absl::StrJoin(at->expanded_from(), ", from ", AppendCall)});
  }
  if (finding.has_existing_wait()) {
    facts.push_back(
        {"last wait", finding.existing_wait().text() + " at " + PlaceText(finding.existing_wait())});
  }
  if (!finding.pairs().empty()) facts.push_back({"pairs", PairsText(finding)});
  facts.push_back({"found by", FoundByText(finding)});
  if (finding.has_occurrence()) facts.push_back({"first hit", OccurrenceText(finding.occurrence())});
  facts.push_back({"fingerprint", finding.fingerprint()});
  if (!finding.suppression_reason().empty()) facts.push_back({"suppressed", finding.suppression_reason()});
  return facts;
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

void WriteFinding(const std::string& file, const v1::Finding& finding, const std::string& state, Page& page) {
  const v1::Location& at = finding.consumer();
  const std::string place =
      at.line() > 0 ? absl::StrCat(at.file().empty() ? file : at.file(), ":", at.line()) : at.address();
  const Tone tone = finding.severity() == v1::ERROR     ? Tone::kBad
                    : finding.severity() == v1::WARNING ? Tone::kDoubtful
                                                        : Tone::kPlain;
  page.Heading(
      3,
      {absl::StrCat(place, ": ", state, state.empty() ? "" : " ", SeverityText(finding.severity()), ":"),
       tone},
      finding.message(), {"[" + finding.kind() + "]", Tone::kFaint});
  page.Listing(Excerpt(finding));
  page.Facts(FindingFacts(finding));
}

void WriteKernel(const v1::FileReport& file, const v1::KernelReport& kernel, bool verbose, Page& page) {
  std::multimap<v1::Severity, const v1::Finding*, std::greater<>> findings;
  for (const v1::Finding& finding : kernel.findings()) {
    if (verbose || finding.suppression_reason().empty()) findings.emplace(finding.severity(), &finding);
  }

  std::vector<Fact> facts = KernelFacts(kernel);
  if (!verbose && findings.size() > kFindingsShown) {
    facts.push_back({"note", absl::StrFormat("%d of its %d findings follow; --verbose shows all",
                                             kFindingsShown, findings.size())});
    findings.erase(std::next(findings.begin(), kFindingsShown), findings.end());
  }

  page.Heading(2, {}, absl::StrCat(kernel.name(), " (", kernel.arch(), "):"), VerdictText(kernel.verdict()));
  page.Facts(facts);
  if (!kernel.replays().empty()) page.Table(ReplayTable(kernel));
  for (const v1::Replay& replay : kernel.replays()) {
    if (!replay.has_plan()) continue;
    const std::string solution =
        replay.has_solution() ? absl::StrCat("solution ", replay.solution(), ", ") : "";
    page.Heading(3, {"plan:"}, solution + ReplayName(replay), {});
    WritePlan(replay.plan(), page);
  }
  for (const auto& [severity, finding] : findings) WriteFinding(file.name(), *finding, "", page);
}

}  // namespace wavegate::report
