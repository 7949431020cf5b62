#include "report/render.h"

#include <google/protobuf/util/json_util.h>

#include <tuple>

#include "report/layout.h"
#include "report/race_log.h"
#include "report/sarif.h"

namespace wavegate::report {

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
  switch (style.format) {
    case Format::kText: {  // A terminal shows the end of its output, and a web page the start.
      const std::unique_ptr<Page> page = MakeTextPage(out, style.color);
      WriteFiles(report, style.verbose, *page);
      WriteSummary(report, *page);
      break;
    }
    case Format::kMarkdown: {
      const std::unique_ptr<Page> page = MakeMarkdownPage(out);
      WriteSummary(report, *page);
      WriteFiles(report, style.verbose, *page);
      break;
    }
    case Format::kJson:
      out << ToJson(report);
      break;
    case Format::kSarif:
      WriteSarif(report, out);
      break;
    case Format::kRaceLog:
      WriteRaceLog(report, out);
      break;
  }
}

}  // namespace wavegate::report
