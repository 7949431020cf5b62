#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "analyzers/launch/file/spec_reader.h"

namespace wavegate::launch::spec {
namespace {

using formats::yaml::Entries;
using formats::yaml::Fail;
using formats::yaml::Fields;
using formats::yaml::Items;
using formats::yaml::LineOf;
using formats::yaml::Text;

std::vector<std::string_view> Kinds() {
  std::vector<std::string_view> kinds = {"pointer"};
  for (const TypeInfo& info : Types()) {
    if (!info.IsPacked()) kinds.push_back(info.name);
  }
  return kinds;
}

void ReadPointer(const YAML::Node& node, Reader& reader, Argument& argument) {
  argument.is_pointer = true;
  if (node.IsNull()) return;
  argument.buffer = reader.ReadChoice(
      node, [&](const YAML::Node& name) { return reader.BufferName(name, Text(name, "pointer")); });
}

// Such as "u32: N" or "{pointer: A, plus: 16}".
Argument ReadTyped(const YAML::Node& node, Reader& reader, bool is_named) {
  std::vector<std::string_view> keys = Kinds();
  keys.emplace_back("plus");
  if (!is_named) keys.emplace_back("offset");
  const Fields fields(node, "an argument", keys);
  const std::string_view kind = fields.OneOf(Kinds());
  if (kind.empty()) Fail(node, "an argument needs a type and a value, such as \"pointer: A\" or \"u32: N\"");

  Argument argument{.line = LineOf(node), .offset = reader.ReadOptional(fields["offset"])};
  if (kind == "pointer") {
    ReadPointer(fields[kind], reader, argument);
    argument.value = reader.ReadOptional(fields["plus"]);
  } else {
    fields.OneOf({kind, "plus"});
    argument.type = std::ranges::find(Types(), kind, &TypeInfo::name)->type;
    argument.value = reader.ReadValue(fields[kind]);
  }
  return argument;
}

// A buffer's name, null or an expression.
Argument ReadPlain(const YAML::Node& node, Reader& reader) {
  Argument argument;
  const std::string text = node.IsNull() ? "" : Text(node, "an argument");
  if (!node.IsNull() && !reader.buffers().contains(text)) {
    argument.value = reader.ReadValue(node);
    return argument;
  }
  if (reader.IsDefined(text)) {
    Fail(node,
         absl::StrFormat("%1$s is both a buffer and a number; write {pointer: %1$s} or {u32: %1$s}", text));
  }
  ReadPointer(node, reader, argument);
  return argument;
}

// The key is such as "out", "out|result" or "out?".
Argument ReadNamed(const YAML::Node& key, const YAML::Node& node, Reader& reader) {
  Argument argument = node.IsMap() ? ReadTyped(node, reader, /*is_named=*/true) : ReadPlain(node, reader);
  argument.line = LineOf(key);
  std::string names = Text(key, "an argument's name");
  argument.may_be_absent = names.ends_with('?');
  if (argument.may_be_absent) names.pop_back();
  for (const absl::string_view name : absl::StrSplit(names, '|', absl::SkipWhitespace()))
    argument.names.emplace_back(absl::StripAsciiWhitespace(name));
  if (argument.names.empty()) Fail(key, "an argument's name is empty");
  return argument;
}

// A list of one may be written as its item.
bool IsOneTyped(const YAML::Node& node) {
  const std::vector<std::string_view> kinds = Kinds();
  return std::ranges::all_of(Entries(node, "arguments"),
                             [&](const auto& entry) {
                               const std::string& key = entry.first.Scalar();
                               return key == "offset" || key == "plus" || std::ranges::count(kinds, key) > 0;
                             }) &&
         std::ranges::any_of(kinds,
                             [&](std::string_view kind) { return node[std::string(kind)].IsDefined(); });
}

}  // namespace

std::vector<Argument> ReadArguments(const YAML::Node& node, Reader& reader) {
  std::vector<Argument> arguments;
  if (node && node.IsMap() && !IsOneTyped(node)) {
    for (const auto& [key, value] : Entries(node, "arguments"))
      arguments.push_back(ReadNamed(key, value, reader));
  } else {
    for (const YAML::Node& item : Items(node, "arguments"))
      arguments.push_back(ReadTyped(item, reader, /*is_named=*/false));
  }
  return arguments;
}

}  // namespace wavegate::launch::spec
