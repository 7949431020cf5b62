#include "server/api/rest/target.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "common/base/utf8.h"

namespace wavegate::rest {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::pair<std::string, std::string> SplitOnce(absl::string_view text, char separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

// "labels.branch" and OpenAPI's "labels[branch]" are both the field "labels" and the key "branch".
std::pair<std::string, std::string> SplitKey(const std::string& name) {
  const size_t end = name.find_first_of(".[");
  if (end == std::string::npos || name[end] == '.' || !name.ends_with(']')) return SplitOnce(name, '.');
  return {name.substr(0, end), name.substr(end + 1, name.size() - end - 2)};
}

absl::StatusOr<std::string> PercentDecode(absl::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i];
    } else if (i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
               absl::ascii_isxdigit(text[i + 2])) {
      decoded += static_cast<char>(std::stoi(std::string(text.substr(i + 1, 2)), nullptr, 16));
      i += 2;
    } else {
      return absl::InvalidArgumentError("the URL has a % without two hexadecimal digits");
    }
  }
  if (WithoutInvalidUtf8(decoded) != decoded) return absl::InvalidArgumentError("the URL is not UTF-8");
  return decoded;
}

// Returns whether `value` fits.
bool SetField(Message& message, const FieldDescriptor* field, const std::string& value) {
  const google::protobuf::Reflection* reflection = message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      reflection->SetString(&message, field, value);
      return true;
    case FieldDescriptor::CPPTYPE_UINT32: {
      uint32_t number = 0;
      if (!absl::SimpleAtoi(value, &number)) return false;
      reflection->SetUInt32(&message, field, number);
      return true;
    }
    case FieldDescriptor::CPPTYPE_BOOL: {
      bool truth = false;
      if (!absl::SimpleAtob(value, &truth)) return false;
      reflection->SetBool(&message, field, truth);
      return true;
    }
    case FieldDescriptor::CPPTYPE_ENUM: {
      const auto* choice = field->enum_type()->FindValueByName(absl::AsciiStrToUpper(value));
      if (choice != nullptr) reflection->SetEnum(&message, field, choice);
      return choice != nullptr;
    }
    default:
      return false;
  }
}

bool SetEntry(Message& message, const FieldDescriptor* map, const std::string& key,
              const std::string& value) {
  Message& entry = *message.GetReflection()->AddMessage(&message, map);
  return SetField(entry, map->message_type()->map_key(), key) &&
         SetField(entry, map->message_type()->map_value(), value);
}

}  // namespace

absl::StatusOr<Target> ParseTarget(const std::string& text) {
  const auto [path, query] = SplitOnce(text, '?');
  Target target;
  for (const absl::string_view segment : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    WAVEGATE_ASSIGN_OR_RETURN(target.segments.emplace_back(), PercentDecode(segment));
  }
  const std::string spaced = absl::StrReplaceAll(query, {{"+", " "}});
  for (const absl::string_view parameter : absl::StrSplit(spaced, '&', absl::SkipEmpty())) {
    const auto [name, value] = SplitOnce(parameter, '=');
    auto& decoded = target.query.emplace_back();
    WAVEGATE_ASSIGN_OR_RETURN(decoded.first, PercentDecode(name));
    WAVEGATE_ASSIGN_OR_RETURN(decoded.second, PercentDecode(value));
  }
  return target;
}

absl::Status SetFields(const Parameters& parameters, Message& message) {
  for (const auto& [name, value] : parameters) {
    const auto [field_name, key] = SplitKey(name);
    const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(field_name);
    if (field == nullptr) field = message.GetDescriptor()->FindFieldByCamelcaseName(field_name);
    if (field == nullptr || (key.empty() ? field->is_repeated() : !field->is_map())) {
      return absl::InvalidArgumentError(absl::StrCat("this route has no parameter '", name, "'"));
    }
    if (!(field->is_map() ? SetEntry(message, field, key, value) : SetField(message, field, value))) {
      return absl::InvalidArgumentError(absl::StrCat("'", value, "' is not a value of ", name));
    }
  }
  return absl::OkStatus();
}

}  // namespace wavegate::rest
