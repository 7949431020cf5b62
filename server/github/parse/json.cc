#include "server/github/parse/json.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <tuple>

#include "absl/strings/str_split.h"
#include "common/base/text.h"

namespace wavegate::github {
namespace {

constexpr size_t kLongestName = 100;
constexpr size_t kShaDigits = 40;

bool IsName(const std::string& name) {
  return !name.empty() && name.size() <= kLongestName && name != "." && name != ".." && IsPlain(name, "-_.");
}

}  // namespace

absl::Status ReadJson(std::string_view text, google::protobuf::Message& message) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return absl::InvalidArgumentError("the JSON is empty");
  const bool is_list = text[start] == '[' && message.GetDescriptor()->FindFieldByName("items") != nullptr;
  const std::string object = is_list ? "{\"items\":" + std::string(text) + "}" : std::string(text);
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status = google::protobuf::util::JsonStringToMessage(object, &message, options);
  if (status.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError("the JSON is not as GitHub writes it: " + std::string(status.message()));
}

std::string WriteJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  // It fails only on types that the protos do not use, such as Any.
  std::ignore = google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

bool IsRepositoryName(std::string_view text) {
  const std::vector<std::string> names = absl::StrSplit(std::string(text), '/');
  return names.size() == 2 && std::ranges::all_of(names, IsName);
}

bool IsSha(std::string_view text) {
  return text.size() == kShaDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace wavegate::github
