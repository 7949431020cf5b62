// Writes a report for people and for other programs. Names and source text come from users, so every
// format keeps them as text, and none lets a control character through.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>

#include "wavegate/v1/comparison.pb.h"
#include "wavegate/v1/inspection.pb.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

enum class Format : uint8_t { kText, kJson, kMarkdown, kSarif, kRaceLog };

struct Style {
  Format format = Format::kText;
  // Text and Markdown: shows every kernel and finding, however many there are.
  bool verbose = false;
  // Text: uses a terminal's colours.
  bool color = false;
  // Text and Markdown: gives warnings an excerpt, as errors have, and not just a line for each rule.
  bool details_warnings = false;
  // Text and Markdown: shows every finding of the cause with this id, and no other.
  std::string cause;
};

void Render(const v1::Report& report, const Style& style, std::ostream& out);
// SARIF and the race log are those of the later check.
void Render(const v1::Comparison& comparison, const Style& style, std::ostream& out);
// SARIF and the race log are those of its report.
void Render(const v1::Inspection& inspection, const Style& style, std::ostream& out);

// Protobuf's JSON form, with zeros and empty lists spelt out.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace wavegate::report
