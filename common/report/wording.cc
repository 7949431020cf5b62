#include "common/report/wording.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/cpp_names.h"

namespace wavegate::report {
namespace {

// The length in bytes of the control character that starts UTF-8 `text`, or 0.
size_t ControlLength(std::string_view text) {
  const auto starts_within = [text](std::string_view first, std::string_view last) {
    return text.substr(0, first.size()) >= first && text.substr(0, last.size()) <= last;
  };
  if (absl::ascii_iscntrl(text.front())) return 1;
  if (starts_within("\u0080", "\u009f")) return 2;
  // Line separators, then the embeddings, overrides and isolates of bidirectional text.
  if (starts_within("\u2028", "\u202e") || starts_within("\u2066", "\u2069")) return 3;
  return 0;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = text.front() == '\t' ? 0 : ControlLength(text);
    if (length == 0) result += text.front() == '\t' ? ' ' : text.front();
    for (const unsigned char byte : text.substr(0, length)) absl::StrAppendFormat(&result, "\\x%02x", byte);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string Counted(size_t count, const std::string& noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ShortList(std::vector<std::string> items) {
  constexpr size_t kItemsInList = 6;
  if (items.size() > kItemsInList + 1) {
    items[kItemsInList] = absl::StrCat("and ", items.size() - kItemsInList, " more");
    items.resize(kItemsInList + 1);
  }
  return absl::StrJoin(items, ", ");
}

std::string ShapeText(const v1::Shape& shape) {
  if (!shape.sizes().empty()) {
    return absl::StrJoin(shape.sizes(), ",", [](std::string* text, const v1::Shape::Size& size) {
      absl::StrAppend(text, size.name(), "=", size.value());
    });
  }
  std::string text = absl::StrCat(shape.m(), "x", shape.n(), "x", shape.k());
  if (shape.batch() > 1) absl::StrAppend(&text, "x", shape.batch());
  return text;
}

std::string KernelName(const v1::KernelReport& kernel) {
  constexpr size_t kMostBytes = 80;
  return kernel.demangled_name().empty() ? kernel.name() : FunctionName(kernel.demangled_name(), kMostBytes);
}

std::string ReplayName(const v1::Replay& replay) {
  if (replay.launches() > 0) {
    const std::string sizes = absl::StrJoin(replay.settings(), ", ");
    return replay.launches() == 1 ? sizes : absl::StrCat(sizes, ", ", replay.launches(), " launches");
  }
  std::string name = replay.has_shape() ? ShapeText(replay.shape()) : "as launched";
  for (const std::string& setting : replay.settings()) absl::StrAppend(&name, ", ", setting);
  return name;
}

std::string SeverityText(v1::Severity severity) { return absl::AsciiStrToLower(v1::Severity_Name(severity)); }

std::string AnalysesText(const google::protobuf::RepeatedField<int>& analyses) {
  return absl::StrJoin(analyses, " and ", [](std::string* out, int analysis) {
    *out += analysis == v1::STATIC ? "static analysis" : "replay";
  });
}

std::string PlaceText(const v1::Location& location) {
  if (location.line() == 0) return location.address();
  return absl::StrCat(location.file().empty() ? "line " : location.file() + ":", location.line(), " (",
                      location.address(), ")");
}

std::string GapText(const v1::Gap& gap) {
  if (!gap.has_at()) return gap.reason();
  return absl::StrCat(gap.reason(), ", at ", PlaceText(gap.at()), ": ", gap.at().text());
}

std::string DistanceText(const v1::Cover& cover) {
  return cover.has_load() ? absl::StrCat(cover.instructions(), " (", cover.matrix_instructions(), " matrix)")
                          : "";
}

std::string FixText(const v1::Finding& finding) {
  const v1::Remedy& remedy = finding.remedy();
  const auto one_line = [](const std::string& lines) {
    return absl::StrReplaceAll(lines, {{"\n", " and "}});
  };
  const std::string existing = PlaceText(remedy.existing());
  switch (remedy.action()) {
    case v1::Remedy::INSERT:
      return absl::StrCat("put ", one_line(remedy.instructions()), " ahead of ", PlaceText(remedy.before()));
    case v1::Remedy::CHANGE_WAIT:
      return absl::StrCat("change the wait at ", existing, " to ", one_line(remedy.instructions()));
    case v1::Remedy::MOVE_WAIT:
      return absl::StrCat("move ", remedy.instructions(), " from ", existing, " ahead of ",
                          PlaceText(remedy.before()));
    case v1::Remedy::MOVE_LOAD:
      return absl::StrCat("move the load at ", PlaceText(finding.producer()), " past ",
                          PlaceText(remedy.before()), ", and add no wait");
    default:
      if (finding.required_wait().empty()) return "";
      return absl::StrCat("put ", one_line(finding.required_wait()), " ahead of ",
                          PlaceText(finding.has_wait_before() ? finding.wait_before() : finding.consumer()));
  }
}

std::string ReachText(const google::protobuf::RepeatedField<int>& reaches) {
  return absl::StrJoin(reaches, ", ", [](std::string* text, int reach) {
    *text += reach == v1::ADDRESS        ? "an address"
             : reach == v1::GLOBAL_STORE ? "an output"
             : reach == v1::LDS_STORE    ? "LDS"
                                         : "a branch or EXEC";
  });
}

std::string OutcomeText(const v1::Replay& replay) {
  const v1::Validation& validation = replay.validation();
  const std::string errors =
      absl::StrFormat("largest error %.3g, tolerance %.3g", validation.max_error(), validation.tolerance());
  switch (replay.outcome()) {
    case v1::Replay::VALIDATED:
      return "validated: " + errors;
    case v1::Replay::MISMATCHED:
      return absl::StrFormat("WRONG in %d of %d elements: %s; %s", validation.mismatches(),
                             validation.elements(), errors, replay.reason());
    case v1::Replay::NO_REFERENCE:
      return replay.reason().empty() ? "no reference" : "no reference: " + replay.reason();
    case v1::Replay::SKIPPED:
      return "skipped: " + replay.reason();
    default:
      return "stopped: " + replay.reason();
  }
}

std::string SuppressionText(const v1::Suppression& entry) {
  std::string text;
  if (!entry.fingerprint().empty()) absl::StrAppend(&text, "fingerprint ", entry.fingerprint(), " ");
  if (!entry.cause().empty()) absl::StrAppend(&text, "cause ", entry.cause(), " ");
  if (!entry.kernel().empty()) absl::StrAppend(&text, "kernel ", entry.kernel(), " ");
  if (!entry.kind().empty()) absl::StrAppend(&text, "kind ", entry.kind(), " ");
  return absl::StrCat(text, "(", entry.reason(), ")");
}

std::string Disassembly(const v1::Listing& listing) {
  std::string text;
  for (int i = 0; i < listing.form_of_size(); ++i) {
    absl::StrAppend(&text, "0x", absl::Hex(listing.addresses(i)), " ",
                    Printable(listing.forms(static_cast<int>(listing.form_of(i))).text()), "\n");
  }
  return text;
}

}  // namespace wavegate::report
