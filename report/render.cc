#include "report/render.h"

#include <google/protobuf/util/json_util.h>

#include <tuple>

#include "report/layout.h"
#include "report/race_log.h"
#include "report/sarif.h"

namespace wavegate::report {
namespace {

const auto& FindingsOf(const auto& result) { return result; }
const v1::Report& FindingsOf(const v1::Inspection& inspection) { return inspection.report(); }

template <typename Result>
void RenderAny(const Result& result, const Style& style, std::ostream& out) {
  switch (style.format) {
    case Format::kText: {  // A terminal shows the end of its output, and a web page the start.
      const std::unique_ptr<Page> page = MakeTextPage(out, style.color);
      WriteFiles(result, style.verbose, *page);
      WriteSummary(result, *page);
      break;
    }
    case Format::kMarkdown: {
      const std::unique_ptr<Page> page = MakeMarkdownPage(out);
      WriteSummary(result, *page);
      WriteFiles(result, style.verbose, *page);
      break;
    }
    case Format::kJson:
      out << ToJson(result);
      break;
    case Format::kSarif:
      WriteSarif(FindingsOf(result), out);
      break;
    case Format::kRaceLog:
      WriteRaceLog(FindingsOf(result), out);
      break;
  }
}

}  // namespace

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  std::string json;
  // It fails only on types that the protos do not use, such as Any.
  std::ignore = google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

void Render(const v1::Report& report, const Style& style, std::ostream& out) {
  RenderAny(report, style, out);
}

void Render(const v1::Comparison& comparison, const Style& style, std::ostream& out) {
  RenderAny(comparison, style, out);
}

void Render(const v1::Inspection& inspection, const Style& style, std::ostream& out) {
  RenderAny(inspection, style, out);
}

}  // namespace wavegate::report
