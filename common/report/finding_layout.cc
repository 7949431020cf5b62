#include "common/report/finding_layout.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/cpp_names.h"
#include "common/report/advice.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

std::string OccurrenceText(const v1::Finding& finding) {
  const v1::Occurrence& first = finding.occurrence();
  std::string text = absl::StrFormat("workgroup (%s), wave %d, lane %d",
                                     absl::StrJoin(first.workgroup(), ", "), first.wave(), first.lane());
  if (!finding.has_producer()) return text;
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

// The frames from the outside in.
std::string InlinedText(const v1::Location& at) {
  std::vector<std::string> frames;
  for (const v1::Frame& frame : std::views::reverse(at.frames())) {
    const std::string function = frame.function().substr(0, frame.function().find('<'));
    frames.push_back(
        absl::StrCat(function, " at ", frame.file().substr(frame.file().rfind('/') + 1), ":", frame.line()));
  }
  return absl::StrJoin(frames, " > ");
}

std::string PairsText(const v1::Finding& finding) {
  std::vector<std::string> pairs;
  for (const v1::Finding::Pair& pair : finding.pairs()) {
    // Those of compiled code have the same lines.
    const auto place = [](const v1::Location& at) {
      return IsCompiledSource(at.file()) ? at.address() : PlaceText(at);
    };
    pairs.push_back((pair.has_producer() ? place(pair.producer()) + " with " : "") + place(pair.consumer()));
  }
  return absl::StrCat(finding.pairs_size(), " have this cause: ", ShortList(std::move(pairs)));
}

Row LineRow(const v1::ExcerptLine& line) {
  const Text role = line.role() == v1::ExcerptLine::PRODUCER   ? Text{"producer", Tone::kDoubtful}
                    : line.role() == v1::ExcerptLine::CONSUMER ? Text{"consumer", Tone::kBad}
                    : line.role() == v1::ExcerptLine::WAIT     ? Text{"wait"}
                                                               : Text{};
  const v1::Location& at = line.location();
  const std::string number = absl::StrCat(at.file(), at.file().empty() ? "" : ":", at.line());
  return {role,
          {at.line() > 0 ? number : "", Tone::kFaint},
          {at.address(), Tone::kFaint},
          {at.text(), role.tone}};
}

}  // namespace

std::vector<Row> ExcerptRows(const v1::Finding& finding, bool is_brief) {
  const auto& lines = finding.excerpt();
  const auto find_last = [&](const v1::Location& at) {
    // A loop may pass the place twice, and the later pass is the one that needs the wait.
    return std::find_if(lines.rbegin(), lines.rend(), [&](const v1::ExcerptLine& line) {
      return line.location().address() == at.address();
    });
  };
  // The edit of a finding that shares one may lie among the instructions that are left out.
  auto fix_line = finding.has_remedy() ? find_last(finding.remedy().before()) : lines.rend();
  const std::string& added =
      fix_line == lines.rend() ? finding.required_wait() : finding.remedy().instructions();
  if (fix_line == lines.rend())
    fix_line = find_last(finding.has_wait_before() ? finding.wait_before() : finding.consumer());
  std::vector<Row> rows;
  uint32_t elided = 0;
  for (const v1::ExcerptLine& line : lines) {
    elided += line.elided_before();
    const bool is_fixed = fix_line != lines.rend() && &line == &*fix_line;
    if (is_brief && !is_fixed && &line != &lines[0] && line.role() != v1::ExcerptLine::CONSUMER) {
      ++elided;
      continue;
    }
    if (elided > 0)
      rows.push_back({{}, {}, {}, {"... " + Counted(elided, "instruction") + " ...", Tone::kFaint}});
    elided = 0;
    for (const absl::string_view text : absl::StrSplit(added, '\n', absl::SkipEmpty())) {
      if (is_fixed && BarrierAdvice(finding).empty())
        rows.push_back({{"+ add", Tone::kGood}, {}, {}, {std::string(text), Tone::kGood}});
    }
    rows.push_back(LineRow(line));
  }
  return rows;
}

std::string FixOf(const v1::Finding& finding, size_t findings) {
  std::string fix = AdviceText(finding);
  if (fix.empty() || findings == 1) return fix;
  if (finding.remedy().action() != v1::Remedy::MOVE_LOAD)
    return absl::StrCat(fix, ", which removes ", findings, " findings");
  return absl::StrCat(fix, "; the same goes for ", Counted(findings - 1, "other load"));
}

std::vector<Fact> EvidenceFacts(const v1::Finding& finding) {
  std::vector<Fact> facts;
  for (const auto& [role, at] :
       {std::pair("producer", &finding.producer()), {"consumer", &finding.consumer()}}) {
    if (std::string inlined = InlinedText(*at); !inlined.empty()) facts.push_back({role, std::move(inlined)});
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
  if (finding.has_occurrence()) facts.push_back({"first hit", OccurrenceText(finding)});
  facts.push_back({"fingerprint", finding.fingerprint()});
  if (!finding.suppression_reason().empty()) facts.push_back({"suppressed", finding.suppression_reason()});
  return facts;
}

std::string PlaceIn(const std::string& file, const v1::Location& at) {
  return at.line() > 0 ? absl::StrCat(at.file().empty() ? file : at.file(), ":", at.line()) : at.address();
}

Text SeverityCell(v1::Severity severity, const std::string& state) {
  return {absl::StrCat(state, state.empty() ? "" : " ", SeverityText(severity)),
          state == "fixed"          ? Tone::kGood
          : severity == v1::ERROR   ? Tone::kBad
          : severity == v1::WARNING ? Tone::kDoubtful
                                    : Tone::kPlain};
}

void WriteHeading(const std::string& file, const v1::Finding& finding, const std::string& state, Page& page) {
  Text lead = SeverityCell(finding.severity(), state);
  lead.text = absl::StrCat(PlaceIn(file, finding.consumer()), ": ", lead.text, ":");
  page.Heading(3, lead, finding.message(), {"[" + finding.kind() + "]", Tone::kFaint});
}

void WriteGroup(const std::string& file, const Group& group, const std::string& state, Page& page) {
  const v1::Finding& first = *group.front();
  WriteHeading(file, first, state, page);
  page.Listing(ExcerptRows(first, /*is_brief=*/false));
  std::vector<Fact> facts = {{"fix", FixOf(first, group.size())},
                             {"reaches", ReachText(first.reaches())},
                             {"only if", first.condition()},
                             {"cause", first.cause()}};
  std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
  std::ranges::move(EvidenceFacts(first), std::back_inserter(facts));
  for (const v1::Finding* other : std::span(group).subspan(1)) {
    facts.push_back(
        {"also", absl::StrCat(PlaceText(other->consumer()), " ", other->consumer().text(), ", after ",
                              PlaceText(other->producer()), "; fingerprint ", other->fingerprint())});
  }
  page.Facts(facts);
}

}  // namespace wavegate::report
