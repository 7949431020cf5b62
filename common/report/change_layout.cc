// One kernel, before and after.
#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/report/finding_layout.h"
#include "common/report/layout.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

using Change = v1::KernelChange;
using Line = v1::CodeChange::Line;
using State = v1::FindingChange;

constexpr size_t kDiffLinesShown = 80;
constexpr int kWaitsShown = 20;

void AppendCounts(const v1::CodeChange::Counts& counts, const std::string& noun,
                  std::vector<std::string>& parts) {
  const auto verbs = std::to_array<std::pair<uint32_t, const char*>>({{counts.moved(), " moved"},
                                                                      {counts.modified(), " modified"},
                                                                      {counts.added(), " added"},
                                                                      {counts.removed(), " removed"}});
  for (const auto& [count, verb] : verbs) {
    if (count > 0) parts.push_back(Counted(count, noun) + verb);
  }
}

std::string ChangeText(const Change& change) {
  if (change.kind() == Change::IDENTICAL) return "identical";
  if (change.kind() == Change::ADDED) return "the kernel is new";
  if (change.kind() == Change::REMOVED) return "the kernel was removed";
  if (change.kind() == Change::NOT_COMPARED) return "the instructions could not be compared";
  std::vector<std::string> parts;
  AppendCounts(change.code().waits(), "wait", parts);
  AppendCounts(change.code().delays_and_barriers(), "nop or barrier instruction", parts);
  AppendCounts(change.code().others(), parts.empty() ? "instruction" : "other instruction", parts);
  if (change.kind() == Change::SYNCHRONIZATION_ONLY)
    return absl::StrJoin(parts, ", ") + "; nothing else changed";
  const v1::KernelReport& before = change.before().kernel();
  const v1::KernelReport& after = change.after().kernel();
  if (before.arch() != after.arch()) parts.push_back("the target was " + before.arch());
  if (before.resources().has_descriptor() && after.resources().has_descriptor() &&
      before.resources().launch_digest() != after.resources().launch_digest()) {
    parts.emplace_back("the descriptor or the arguments changed");
  }
  return absl::StrJoin(parts, ", ");
}

std::string FindingsText(const Change& change, v1::Severity severity) {
  const auto count = [&](State::State state) {
    return std::ranges::count_if(change.findings(), [&](const State& entry) {
      return entry.state() == state && entry.finding().severity() == severity &&
             entry.finding().suppression_reason().empty();
    });
  };
  std::string text = absl::StrFormat("%d new, %d fixed, %d unchanged", count(State::NEW), count(State::FIXED),
                                     count(State::UNCHANGED));
  if (count(State::NOT_RECHECKED) > 0)
    absl::StrAppend(&text, ", ", count(State::NOT_RECHECKED), " not rechecked");
  return text;
}

std::vector<Fact> ChangeFacts(const Change& change) {
  std::vector<Fact> facts = {{"change", ChangeText(change)}, {"errors", FindingsText(change, v1::ERROR)}};
  if (std::ranges::any_of(change.findings(),
                          [](const State& entry) { return entry.finding().severity() == v1::WARNING; }))
    facts.push_back({"warnings", FindingsText(change, v1::WARNING)});
  const auto add_side = [&](const char* label, const Change::Side& side) {
    facts.push_back({label, absl::StrCat(side.file(), ", ", v1::Verdict_Name(side.kernel().verdict()),
                                         ", code sha256 ", side.kernel().code_sha256())});
  };
  if (change.has_before()) add_side("before", change.before());
  if (change.has_after()) add_side("after", change.after());
  if (change.has_before() && change.has_after() &&
      change.before().kernel().name() != change.after().kernel().name())
    facts.push_back({"renamed from", change.before().kernel().name()});
  for (const std::string& doubt : change.doubts()) facts.push_back({"doubt", doubt});
  for (const v1::Gap& gap : change.after().kernel().gaps()) facts.push_back({"inconclusive", GapText(gap)});
  for (const std::string& note : change.after().kernel().notes()) facts.push_back({"note", note});
  return facts;
}

Row ResourceRow(const char* label, const v1::KernelReport& kernel) {
  const v1::Resources& used = kernel.resources();
  const auto declared = [&](uint32_t bytes) {
    return used.has_descriptor() ? absl::StrCat(bytes) : "unknown";
  };
  return {{label},
          {absl::StrCat(kernel.instructions())},
          {absl::StrCat(used.vgprs())},
          {absl::StrCat(used.agprs())},
          {absl::StrCat(used.sgprs())},
          {declared(used.lds_bytes())},
          {declared(used.scratch_bytes())}};
}

std::vector<Row> ResourceTable(const Change& change) {
  std::vector<Row> rows = {
      Row{{}, {"instructions"}, {"VGPRs"}, {"AGPRs"}, {"SGPRs"}, {"LDS bytes"}, {"scratch bytes"}}};
  if (change.before().kernel().has_resources())
    rows.push_back(ResourceRow("before", change.before().kernel()));
  if (change.after().kernel().has_resources()) rows.push_back(ResourceRow("after", change.after().kernel()));
  return rows;
}

void AppendSide(const v1::ShapeChange::Side& side, Row& row) {
  const v1::Replay::Outcome outcome = side.replay().outcome();
  if (!side.has_replay() || outcome == v1::Replay::SKIPPED) {
    row.insert(row.end(), {{}, {side.has_replay() ? "skipped" : "not run", Tone::kFaint}});
    return;
  }
  const uint32_t others = side.errors() + side.warnings() - side.races();
  row.push_back({absl::StrCat(side.races(), others == 0 ? "" : ", and " + Counted(others, "other finding")),
                 side.errors() > 0 ? Tone::kBad : Tone::kPlain});
  row.push_back(outcome == v1::Replay::VALIDATED      ? Text{"validated"}
                : outcome == v1::Replay::MISMATCHED   ? Text{"WRONG", Tone::kBad}
                : outcome == v1::Replay::NO_REFERENCE ? Text{"no reference"}
                                                      : Text{"stopped", Tone::kDoubtful});
}

std::vector<Row> ShapeTable(const Change& change) {
  std::vector<Row> rows = {
      Row{{"shape"}, {"races before"}, {"output before"}, {"races after"}, {"output after"}, {"outputs"}}};
  for (const v1::ShapeChange& shape : change.shapes()) {
    const v1::Replay& replay = (shape.has_after() ? shape.after() : shape.before()).replay();
    const std::string solution = replay.has_solution() ? absl::StrCat(", solution ", replay.solution()) : "";
    Row& row = rows.emplace_back(Row{{ReplayName(replay) + solution}});
    AppendSide(shape.before(), row);
    AppendSide(shape.after(), row);
    row.push_back(shape.outputs() == v1::ShapeChange::BIT_IDENTICAL ? Text{"bit-identical"}
                  : shape.outputs() == v1::ShapeChange::DIFFERENT   ? Text{"different", Tone::kDoubtful}
                                                                    : Text{});
  }
  return rows;
}

std::vector<Row> WaitTable(const v1::CodeChange& code, bool verbose) {
  std::vector<Row> rows = {
      Row{{}, {"at"}, {"changed wait"}, {"instructions between"}, {"nearest load that it completes"}}};
  const auto add = [&](const char* label, const v1::Location& at, const v1::Cover& cover) {
    if (at.address().empty()) return;
    rows.push_back({{label},
                    {PlaceText(at)},
                    Code(at.text()),
                    {DistanceText(cover)},
                    cover.has_load() ? Code(cover.load().text()) : Text{"none"}});
  };
  const int shown = verbose ? code.changed_waits_size() : std::min(code.changed_waits_size(), kWaitsShown);
  for (int i = 0; i < shown; ++i) {
    const v1::CodeChange::Wait& wait = code.changed_waits(i);
    add(wait.has_after() ? "before" : "removed", wait.before(), wait.before_cover());
    add(wait.has_before() ? "after" : "added", wait.after(), wait.after_cover());
  }
  if (shown < code.changed_waits_size())
    rows.push_back(
        {{}, {}, {absl::StrCat("and ", code.changed_waits_size() - shown, " more"), Tone::kFaint}, {}, {}});
  return rows;
}

std::string StateText(State::State state) {
  return state == State::NEW         ? "new"
         : state == State::FIXED     ? "fixed"
         : state == State::UNCHANGED ? "unchanged"
                                     : "not rechecked";
}

// A line for each edit. If the style asks for more, every finding has one, and the new ones their evidence.
void WriteFindings(const Change& change, const Style& style, Page& page) {
  const bool shows_all = style.verbose || !style.cause.empty();
  std::map<State::State, std::vector<const v1::Finding*>> by_state;
  for (const State& entry : change.findings()) {
    const v1::Finding& finding = entry.finding();
    const bool is_minor = !finding.suppression_reason().empty() ||
                          (finding.severity() == v1::WARNING && !style.details_warnings);
    if (style.cause.empty() ? style.verbose || !is_minor : finding.cause() == style.cause)
      by_state[entry.state()].push_back(&finding);
  }
  std::vector<Row> rows = {
      Row{{"finding"}, {"kind"}, {"at"}, {"producer"}, {"at"}, {"consumer"}, {"fingerprint"}}};
  for (const auto& [state, findings] : by_state) {
    if (shows_all && state == State::NEW) continue;
    for (const Group& group : ByEdit(findings)) {
      for (const v1::Finding* finding : std::span(group).first(shows_all ? group.size() : 1)) {
        Text lead = SeverityCell(finding->severity(), StateText(state));
        if (state == State::UNCHANGED) lead.tone = Tone::kPlain;
        if (!shows_all && group.size() > 1) absl::StrAppend(&lead.text, ", 1 of ", group.size());
        rows.push_back({lead,
                        {finding->kind()},
                        {PlaceText(finding->producer())},
                        Code(finding->producer().text()),
                        {PlaceText(finding->consumer())},
                        Code(finding->consumer().text()),
                        {finding->fingerprint(), Tone::kFaint}});
      }
    }
  }
  const size_t rest = shows_all ? 0 : rows.size() - std::min(rows.size(), kFindingsShown + 1);
  rows.resize(rows.size() - rest);
  if (rows.size() > 1) page.Table(rows);
  if (rest > 0) page.Facts({{"note", Counted(rest, "more place") + "; --verbose shows all"}});
  if (!shows_all) return;
  for (const Group& group : ByEdit(by_state[State::NEW]))
    WriteGroup(change.after().file(), group, "new", page);
}

}  // namespace

std::vector<Row> DiffRows(const v1::CodeChange& code) {
  std::vector<Row> rows;
  const auto elide = [&](const std::string& what) {
    rows.push_back({{}, {}, {}, {"... " + what + " ...", Tone::kFaint}});
  };
  for (const Line& line : code.lines()) {
    if (line.elided_before() > 0) elide(Counted(line.elided_before(), "instruction"));
    const Text mark = line.kind() == Line::REMOVED      ? Text{"-", Tone::kBad}
                      : line.kind() == Line::MOVED_FROM ? Text{"- moved", Tone::kBad}
                      : line.kind() == Line::ADDED      ? Text{"+", Tone::kGood}
                      : line.kind() == Line::MOVED_TO   ? Text{"+ moved", Tone::kGood}
                                                        : Text{};
    rows.push_back({mark,
                    {line.at().line() > 0 ? absl::StrCat(line.at().line()) : "", Tone::kFaint},
                    {line.at().address(), Tone::kFaint},
                    {line.at().text(), mark.tone}});
  }
  if (code.lines_omitted() > 0)
    elide(Counted(code.lines_omitted(), "more line") + ", which --evidence saves");
  return rows;
}

void WriteChange(const std::string& name, const Change& change, const Style& style, Page& page) {
  const bool verbose = style.verbose;
  const v1::KernelReport& kernel = (change.has_after() ? change.after() : change.before()).kernel();
  page.Heading(2, {}, absl::StrCat(name, " (", kernel.arch(), "):"), VerdictText(change.verdict()));
  page.Facts(ChangeFacts(change));
  if (!style.cause.empty()) return WriteFindings(change, style, page);
  if (const std::vector<Row> rows = ResourceTable(change); rows.size() > 1) page.Table(rows);
  if (!change.shapes().empty()) page.Table(ShapeTable(change));
  if (!change.code().changed_waits().empty()) page.Table(WaitTable(change.code(), verbose));
  std::vector<Row> lines = DiffRows(change.code());
  if (!verbose && lines.size() > kDiffLinesShown) {
    lines.resize(kDiffLinesShown);
    lines.push_back({{}, {}, {}, {"... --verbose shows more ...", Tone::kFaint}});
  }
  if (!lines.empty()) page.Diff(lines);
  WriteFindings(change, style, page);
  for (const v1::ShapeChange& shape : change.shapes()) {
    const v1::Replay& replay = shape.after().replay();
    if (replay.outcome() == v1::Replay::MISMATCHED) page.Facts({{ReplayName(replay), OutcomeText(replay)}});
    if (!replay.has_plan()) continue;
    page.Heading(3, {"plan:"}, ReplayName(replay), {});
    WritePlan(replay.plan(), page);
  }
}

}  // namespace wavegate::report
