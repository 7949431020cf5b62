#include "server/github/wording/comment.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>
#include <sstream>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "common/report/cause_layout.h"
#include "common/report/causes.h"
#include "common/report/layout.h"
#include "common/report/race_log.h"
#include "common/report/wording.h"

namespace wavegate::github {
namespace {

using Change = v1::KernelChange;
using report::Code;
using report::Counted;
using report::Page;
using report::Row;
using report::Text;
using report::Tone;

constexpr size_t kRowsShown = 25;
constexpr size_t kLinesShown = 80;
constexpr size_t kKernelsDetailed = 10;
constexpr int kCausesDetailed = 5;
constexpr size_t kLongestCell = 120;
constexpr size_t kLongestLine = 600;
// For the links, and the line that says what was left out.
constexpr size_t kFooterBytes = 6000;

struct Entry {
  const PartResult* part;
  const Change* change;
};

std::string Markdown(absl::FunctionRef<void(Page&)> write) {
  std::ostringstream text;
  write(*report::MakeMarkdownPage(text));
  return text.str();
}

Text Cell(const std::string& text) { return Code(Clip(text, kLongestCell)); }

std::string CodeBlock(const std::string& text, bool is_diff) {
  std::vector<Row> rows;
  for (const absl::string_view line : absl::StrSplit(absl::StripTrailingAsciiWhitespace(text), '\n')) {
    rows.push_back({{rows.size() == kLinesShown ? "..." : Clip(std::string(line), 2 * kLongestLine)}});
    if (rows.size() > kLinesShown) break;
  }
  return Markdown([&](Page& page) { is_diff ? page.Diff(rows) : page.Listing(rows); });
}

std::string Bullets(const std::string& label, const std::vector<std::string>& lines) {
  std::vector<report::Fact> facts;
  for (size_t i = 0; i < std::min(lines.size(), kRowsShown); ++i)
    facts.push_back({label, Clip(lines[i], kLongestLine)});
  if (lines.size() > kRowsShown)
    facts.push_back({label, absl::StrCat("and ", lines.size() - kRowsShown, " more")});
  return Markdown([&](Page& page) { page.Facts(facts); });
}

// `total` counts the rows that there would be, without the first.
std::string Table(const std::vector<Row>& rows, size_t total) {
  if (total == 0) return "";
  const size_t rest = total - (rows.size() - 1);
  return Markdown([&](Page& page) { page.Table(rows); }) +
         (rest == 0 ? "" : absl::StrCat("And ", rest, " more.\n\n"));
}

std::string Opening(const Outcome& outcome) {
  constexpr std::array kSigns = {"✅", "✅", "⏳", "⚠️", "❌"};
  const bot::Run& run = outcome.run;
  const Standing standing = StandingOf(outcome);
  std::string text = absl::StrCat("## ", kSigns.at(static_cast<size_t>(standing)),
                                  " wavegate: ", Headline(outcome), "\n\nCommit ", run.commit());
  if (!run.merge_base().empty()) absl::StrAppend(&text, " against its merge base ", run.merge_base());
  const bool is_excused = run.config().advisory() && standing >= Standing::kInconclusive;
  return text + (is_excused ? ". This check is advisory.\n\n" : ".\n\n");
}

std::vector<Entry> KernelsToShow(const Outcome& outcome) {
  std::multimap<int, Entry, std::greater<>> ranked;
  for (const PartResult& part : outcome.parts) {
    for (const Change& change : part.comparison.kernels()) {
      if (Urgency(change) > 0 || part.part.is_requested())
        ranked.emplace(Urgency(change), Entry{&part, &change});
    }
  }
  std::vector<Entry> entries;
  entries.reserve(ranked.size());
  for (const auto& [urgency, entry] : ranked) entries.push_back(entry);
  return entries;
}

const char* ChangeText(const Change& change) {
  switch (change.kind()) {
    case Change::IDENTICAL:
      return "none";
    case Change::SYNCHRONIZATION_ONLY:
      return change.code().delays_and_barriers().ByteSizeLong() == 0 ? "only waits"
                                                                     : "only waits, nops or barriers";
    case Change::OTHER:
      return "more than waits";
    case Change::ADDED:
      return "added";
    case Change::REMOVED:
      return "removed";
    default:
      return "changed, not compared";
  }
}

std::string CheckedBy(const Change& change) {
  const auto ran = std::ranges::count_if(change.shapes(), [](const v1::ShapeChange& shape) {
    return shape.has_after() && shape.after().replay().outcome() != v1::Replay::SKIPPED;
  });
  const bool is_analysed = std::ranges::count(change.after().kernel().analyses(), v1::STATIC) > 0;
  if (ran == 0) return is_analysed ? "static pass only" : "";
  return (is_analysed ? "static pass, " : "") + Counted(ran, "replay");
}

std::string KernelTable(const Outcome& outcome, const std::vector<Entry>& kernels) {
  std::vector<Row> rows = {Row{{"kernel"}, {"target"}, {"file"}, {"change"}, {"checked by"}, {"verdict"}}};
  const bool names_parts = outcome.parts.size() > 1;
  if (names_parts) rows.front().push_back({"from"});
  for (size_t i = 0; i < std::min(kernels.size(), kRowsShown); ++i) {
    const Change& change = *kernels[i].change;
    const Change::Side& side = LastSide(change);
    rows.push_back({Cell(side.kernel().name()),
                    Cell(side.kernel().arch()),
                    Cell(side.file()),
                    {ChangeText(change)},
                    {CheckedBy(change)},
                    report::VerdictText(change.verdict())});
    if (names_parts) rows.back().push_back({Clip(kernels[i].part->part.title(), kLongestCell)});
  }
  return Table(rows, kernels.size());
}

report::Causes CausesOf(const std::vector<News>& all, bool is_new) {
  std::vector<const Change*> kernels;
  std::map<const Change*, std::vector<const v1::Finding*>> findings;
  for (const News& news : all) {
    if (news.is_new != is_new) continue;
    if (!findings.contains(news.kernel)) kernels.push_back(news.kernel);
    findings[news.kernel].push_back(news.finding);
  }
  report::CauseList list;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const Change::Side& side = LastSide(*kernels[i]);
    list.Add(Clip(side.file(), kLongestCell), side.kernel(), i, findings[kernels[i]]);
  }
  report::Causes causes;
  std::move(list).WriteTo(causes);
  return causes;
}

std::string CauseTable(const report::Causes& causes, const std::string& state) {
  std::vector<Row> rows = report::CauseRows(causes, state);
  rows.resize(std::min(rows.size(), kRowsShown + 1));
  return Table(rows, causes.size());
}

std::string Example(const v1::Cause& cause, const report::Style& style) {
  report::Causes one;
  *one.Add() = cause;
  return Markdown([&](Page& page) { report::WriteExamples(one, "new", style, nullptr, page); });
}

std::string FirstRace(const std::vector<News>& all) {
  for (const News& news : all) {
    v1::Report one;
    v1::KernelReport& kernel = *one.add_files()->add_kernels();
    kernel.set_name(Clip(LastSide(*news.kernel).kernel().name(), kLongestCell));
    *kernel.add_findings() = *news.finding;
    std::ostringstream record;
    report::WriteRaceLog(one, record);
    if (record.view().empty()) continue;
    return (news.is_new ? "The first new race:\n\n" : "The first race that was fixed:\n\n") +
           CodeBlock(record.str(), false);
  }
  return "";
}

std::string VerifiedFix(const Outcome& outcome) {
  std::string patch;
  for (const PartResult& part : outcome.parts) {
    for (const FileFix& fix : part.fixes) patch += formats::UnifiedDiff(fix.path, fix.original, fix.edits);
  }
  if (patch.empty()) return "";
  return "This fix passed a fresh check:\n\n" + CodeBlock(patch, true);
}

// A thousand shapes would crowd out everything else. Those where something happened stay.
void KeepTellingShapes(Change& change) {
  const size_t total = change.shapes_size();
  if (total <= kRowsShown) return;
  std::multimap<bool, v1::ShapeChange, std::greater<>> ranked;
  for (const v1::ShapeChange& shape : change.shapes()) {
    ranked.emplace(shape.before().errors() != shape.after().errors() ||
                       shape.before().replay().outcome() != shape.after().replay().outcome(),
                   shape);
  }
  change.clear_shapes();
  for (auto shape = ranked.begin(); static_cast<size_t>(change.shapes_size()) < kRowsShown; ++shape)
    *change.add_shapes() = shape->second;
  change.mutable_after()->mutable_kernel()->add_notes(
      absl::StrCat("the table has ", kRowsShown, " of ", total, " shapes"));
}

std::string Details(Change change, size_t row, const report::Style& style) {
  KeepTellingShapes(change);
  return absl::StrCat("<details><summary>Kernel ", row,
                      ": shapes, instructions, evidence and hashes</summary>\n\n", Markdown([&](Page& page) {
                        report::WriteChange(LastSide(change).kernel().name(), change, style, page);
                      }),
                      "</details>\n\n");
}

// A file is there once for each target.
void NoteUncheckedFiles(const v1::Comparison& comparison, std::vector<std::string>& notes) {
  std::set<std::string> covered;
  for (const Change& change : comparison.kernels()) covered.insert(change.after().file());
  for (const v1::FileReport& file : comparison.after().files()) {
    if (file.error().empty() && covered.insert(file.name()).second)
      notes.push_back(file.name() + " has no kernel that the settings select");
  }
}

std::vector<std::string> Notes(const Outcome& outcome) {
  std::vector<std::string> notes(outcome.run.notes().begin(), outcome.run.notes().end());
  size_t identical = 0;
  size_t remaining = 0;
  size_t suppressed = 0;
  for (const PartResult& part : outcome.parts) {
    const v1::Comparison& comparison = part.comparison;
    if (part.part.is_requested()) {
      if (comparison.kernels().empty())
        notes.push_back(part.part.title() + ": no kernel of a changed file matches");
      continue;
    }
    NoteUncheckedFiles(comparison, notes);
    identical += comparison.summary().identical();
    remaining += comparison.summary().unchanged_findings();
    suppressed += comparison.after().summary().suppressed();
    for (const v1::FileReport& file : comparison.before().files()) {
      if (!file.error().empty())
        notes.push_back(file.name() + " could not be checked before: " + file.error());
    }
  }
  if (remaining > 0) notes.push_back("the changed files still have " + Counted(remaining, "earlier finding"));
  if (suppressed > 0) notes.push_back("suppressions and triage cover " + Counted(suppressed, "finding"));
  if (identical > 0) notes.push_back("the changed files hold " + Counted(identical, "identical kernel"));
  return notes;
}

std::vector<std::string> Checked(const Outcome& outcome) {
  std::vector<std::string> lines;
  for (const PartResult& part : outcome.parts) {
    const v1::Summary& summary = part.comparison.after().summary();
    if (summary.kernels() == 0 || summary.checked().text().empty()) continue;
    lines.push_back((outcome.parts.size() > 1 ? part.part.title() + ": " : "") + summary.checked().text());
  }
  return lines;
}

std::string Links(const Outcome& outcome) {
  std::string links;
  for (const PartResult& part : outcome.parts) {
    const std::string title = Markdown([&](Page& page) { page.Facts({{"Full report", part.part.title()}}); });
    const std::string line = absl::StrCat(absl::StripTrailingAsciiWhitespace(title), ", on [the service](",
                                          PageOf(outcome, part.part), ")\n");
    if (links.size() + line.size() < kFooterBytes - kLongestLine) links += line;
  }
  return links;
}

}  // namespace

std::string DescribeOutcome(const Outcome& outcome) {
  std::string text = Opening(outcome);
  bool is_cut = false;
  // A block is whole or absent, so that no table or fence is left open.
  const auto add = [&](const std::string& block) {
    const bool fits = text.size() + block.size() <= kMostCommentBytes - kFooterBytes;
    if (fits) text += block;
    is_cut |= !fits;
  };
  const std::vector<News> news = NewsOf(outcome);
  const std::vector<Entry> kernels = KernelsToShow(outcome);
  add(Bullets("Not checked", Doubts(outcome)));
  add(Bullets("Waiting for", {outcome.run.awaited().begin(), outcome.run.awaited().end()}));
  const report::Causes causes = CausesOf(news, /*is_new=*/true);
  const report::Style style = {.details_warnings = outcome.run.config().fail_on() < v1::ERROR};
  add(KernelTable(outcome, kernels));
  add(CauseTable(causes, "new"));
  add(CauseTable(CausesOf(news, /*is_new=*/false), "fixed"));
  add(FirstRace(news));
  for (int i = 0; i < std::min(causes.size(), kCausesDetailed); ++i) add(Example(causes[i], style));
  add(VerifiedFix(outcome));
  add(Bullets("Checked", Checked(outcome)));
  add(Bullets("Note", Notes(outcome)));
  for (size_t i = 0; i < std::min(kernels.size(), kKernelsDetailed); ++i)
    add(Details(*kernels[i].change, i + 1, style));
  if (is_cut || kernels.size() > kKernelsDetailed) text += "There is more than fits in a comment.\n\n";
  return text + Links(outcome);
}

std::string GistLine(const std::string& url) {
  if (url.empty() || url.size() > kLongestLine || !IsPlain(url, ":/._-")) return "";
  return "- Evidence: before, after, diff and races, in [a gist](" + url + ")\n";
}

std::string DescribeRefusal(const std::string& user, const std::string& reason) {
  return "wavegate did not run `!verify`.\n\n" + Markdown([&](Page& page) {
           page.Facts({{"Asked by", user}, {"Reason", Clip(reason, kLongestLine)}});
         });
}

std::string Marker(const std::string& name) { return "<!-- wavegate " + name + " -->\n"; }

}  // namespace wavegate::github
