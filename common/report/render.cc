#include "common/report/render.h"

#include <google/protobuf/util/field_mask_util.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/report/causes.h"
#include "common/report/layout.h"
#include "common/report/race_log.h"
#include "common/report/sarif.h"

namespace wavegate::report {
namespace {

const auto& FindingsOf(const auto& result) { return result; }
const v1::Report& FindingsOf(const v1::Inspection& inspection) { return inspection.report(); }

void WriteBody(const v1::Inspection& inspection, const Style& style, Page& page) {
  WriteFiles(inspection, style.verbose, page);
}

// Protobuf builds a tree of the whole message before it prints any of it, at about 16 times the size of the
// text. So a large message is printed one element of its `files` or `kernels` at a time, to the same bytes.
void WriteJson(const google::protobuf::Message& message, const std::string& new_line, std::ostream& out) {
  const auto write = [&](absl::string_view text) { out << absl::StrReplaceAll(text, {{"\n", new_line}}); };
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  const google::protobuf::Reflection& fields = *message.GetReflection();
  const auto* list = type.FindFieldByName("files") != nullptr ? type.FindFieldByName("files")
                                                              : type.FindFieldByName("kernels");
  if (list == nullptr || !list->is_repeated() || list->message_type() == nullptr ||
      fields.FieldSize(message, list) == 0) {
    return write(absl::StripTrailingAsciiWhitespace(ToJson(message)));
  }

  using google::protobuf::util::FieldMaskUtil;
  google::protobuf::FieldMask others;
  for (int index = 0; index < type.field_count(); ++index) {
    if (type.field(index) != list) others.add_paths(type.field(index)->name());
  }
  const std::unique_ptr<google::protobuf::Message> rest(message.New());
  FieldMaskUtil::MergeMessageTo(message, others, {}, rest.get());
  const std::string json = ToJson(*rest);
  const std::string opening = absl::StrCat("\n \"", list->name(), "\": [");
  const size_t inside = json.find(opening) + opening.size();
  write(absl::string_view(json).substr(0, inside));
  for (int index = 0; index < fields.FieldSize(message, list); ++index) {
    write(index == 0 ? "\n  " : ",\n  ");
    WriteJson(fields.GetRepeatedMessage(message, list, index), new_line + "  ", out);
  }
  write("\n ");
  write(absl::StripTrailingAsciiWhitespace(absl::string_view(json).substr(inside)));
}

template <typename Result>
void RenderAny(const Result& result, const Style& style, std::ostream& out) {
  switch (style.format) {
    case Format::kText: {  // A terminal shows the end of its output, and a web page the start.
      const std::unique_ptr<Page> page = MakeTextPage(out, style.color);
      WriteBody(result, style, *page);
      WriteSummary(result, *page);
      break;
    }
    case Format::kMarkdown: {
      const std::unique_ptr<Page> page = MakeMarkdownPage(out);
      WriteSummary(result, *page);
      WriteBody(result, style, *page);
      break;
    }
    case Format::kJson:
      WriteJson(result, "\n", out);
      out << '\n';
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
  const bool lacks_causes =
      report.causes().empty() && report.summary().errors() + report.summary().warnings() > 0;
  if (!lacks_causes || style.format == Format::kJson) return RenderAny(report, style, out);
  // Release 0.1 stored it.
  v1::Report whole = report;
  for (v1::FileReport& file : *whole.mutable_files())
    std::ranges::for_each(*file.mutable_kernels(), NameCauses);
  ListCauses(whole);
  RenderAny(whole, style, out);
}

void Render(const v1::Comparison& comparison, const Style& style, std::ostream& out) {
  RenderAny(comparison, style, out);
}

void Render(const v1::Inspection& inspection, const Style& style, std::ostream& out) {
  RenderAny(inspection, style, out);
}

}  // namespace wavegate::report
