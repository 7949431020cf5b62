#include "common/report/cause_layout.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/kernel_names.h"
#include "common/report/finding_layout.h"
#include "common/report/layout.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

constexpr int kGlobsShown = 3;
// A cause further down has its row, and --cause shows it.
constexpr size_t kMostExamples = 72;

bool HasExample(const v1::Cause& cause, const Style& style) {
  return cause.severity() != v1::WARNING || style.details_warnings;
}

std::string WhereText(const v1::Cause& cause) {
  if (cause.kernel_positions_size() > 1) return KernelsText(cause);
  const std::string place = PlaceIn(cause.example_file(), cause.example().consumer());
  return absl::StrCat(KernelsText(cause), cause.places() > 1 ? ", such as at " : ", at ", place);
}

std::string SpreadText(const v1::Cause& cause) {
  std::string text = absl::StrCat(cause.id(), ", with ", Counted(cause.findings(), "finding"));
  if (cause.places() > 1) absl::StrAppend(&text, " at ", cause.places(), " places");
  return absl::StrCat(text, " in ", Counted(cause.kernel_positions_size(), "kernel"), " for ",
                      absl::StrJoin(cause.targets(), ", "));
}

std::string EffectText(const v1::Cause& cause) {
  std::vector<std::string> parts;
  if (!cause.reaches().empty()) parts.push_back("the stale value reaches " + ReachText(cause.reaches()));
  if (cause.has_shortest_distance())
    parts.push_back("the shortest path has " + Counted(cause.shortest_distance(), "instruction") +
                    " between the two");
  return absl::StrJoin(parts, "; ");
}

std::string ConditionText(const v1::Cause& cause) {
  if (!cause.conditions().empty()) return absl::StrJoin(cause.conditions(), "; or ");
  const std::string& own = cause.example().condition();
  return own.empty() ? "" : own + ", for this one of its paths";
}

}  // namespace

std::string KernelsText(const v1::Cause& cause) {
  const auto& globs = cause.kernel_names();
  const std::string text =
      absl::StrJoin(globs.begin(), globs.begin() + std::min(globs.size(), kGlobsShown), ", ");
  return globs.size() > kGlobsShown ? text + " and others" : text;
}

std::vector<Row> CauseRows(const Causes& causes, const std::string& state) {
  std::vector<Row> rows = {Row{{"cause"}, {"severity"}, {"findings"}, {"kernels"}, {"what"}, {"where"}}};
  for (const v1::Cause& cause : causes) {
    rows.push_back({Code(cause.id()),
                    SeverityCell(cause.severity(), state),
                    {absl::StrCat(cause.findings())},
                    {absl::StrCat(cause.kernel_positions_size())},
                    {cause.title()},
                    Code(WhereText(cause))});
  }
  return rows;
}

void WriteCauseTable(const Causes& causes, const std::string& state, const Style& style, Page& page) {
  std::vector<Row> rows = CauseRows(causes, state);
  if (!style.cause.empty())
    rows.erase(std::remove_if(rows.begin() + 1, rows.end(),
                              [&](const Row& row) { return row[0].text != style.cause; }),
               rows.end());
  if (rows.size() == 1) return;
  const std::string title = Counted(rows.size() - 1, state.empty() ? "cause" : state + " cause");
  const bool has_more = state != "fixed" && !style.verbose && style.cause.empty();
  page.Heading(1, {}, has_more ? title + "; --cause ID shows all of one, and --verbose everything" : title,
               {});
  page.Table(rows);
}

void WriteExamples(const Causes& causes, const std::string& state, const Style& style,
                   const std::function<void(const v1::Cause&)>& more, Page& page) {
  const bool is_brief =
      std::ranges::count_if(causes, [&](const v1::Cause& cause) { return HasExample(cause, style); }) > kFew;
  size_t written = 0;
  for (const v1::Cause& cause : causes) {
    if (!HasExample(cause, style) || ++written > kMostExamples) continue;
    const v1::Finding& example = cause.example();
    WriteHeading(cause.example_file(), example, state, page);
    page.Listing(ExcerptRows(example, is_brief));
    const std::string kernel = NameFolder({&cause.example_kernel(), 1})(cause.example_kernel());
    std::vector<Fact> facts = {
        {"fix", FixOf(example, cause.example_findings())},
        {"effect", EffectText(cause)},
        {"only if", ConditionText(cause)},
        {"cause", absl::StrCat(SpreadText(cause), "; here ", kernel, " of ", cause.example_file())}};
    std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
    if (!is_brief) std::ranges::move(EvidenceFacts(example), std::back_inserter(facts));
    page.Facts(facts);
    if (!is_brief && more) more(cause);
  }
  if (written > kMostExamples)
    page.Heading(1, {},
                 Counted(written - kMostExamples, "more cause") + " in the table; --cause ID shows one", {});
}

}  // namespace wavegate::report
