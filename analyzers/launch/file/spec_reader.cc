#include "analyzers/launch/file/spec_reader.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace wavegate::launch::spec {
namespace {

using formats::yaml::Fail;
using formats::yaml::Items;
using formats::yaml::LineOf;
using formats::yaml::Text;

constexpr auto kGemmSizes = std::to_array<std::string_view>({"M", "N", "K", "batch"});

}  // namespace

std::vector<std::string_view> TypeNames() {
  std::vector<std::string_view> names;
  for (const TypeInfo& info : Types()) names.push_back(info.name);
  return names;
}

void Reader::Define(const std::string& name, const YAML::Node& at) {
  if (name == "index" || !names_.insert(name).second)
    Fail(at, absl::StrFormat("the name \"%s\" is already in use", name));
}

bool Reader::Use(const std::string& name) {
  if (std::ranges::count(kGemmSizes, name) > 0 && names_.insert(name).second)
    sizes_.push_back({name, name == "batch" ? std::optional(1) : std::nullopt});
  return names_.contains(name);
}

std::string Reader::BufferName(const YAML::Node& node, const std::string& name) const {
  if (!buffers_.contains(name)) {
    Fail(node,
         absl::StrFormat("unknown buffer \"%s\"; the buffers are: %s", name, absl::StrJoin(buffers_, ", ")));
  }
  return name;
}

Value Reader::ReadOperand(const YAML::Node& node, const Names& further_names) {
  const std::string text = Text(node, "an expression");
  const absl::StatusOr<Expression> expression = Expression::Parse(text);
  if (!expression.ok()) {
    const bool split = std::ranges::count(text, '(') != std::ranges::count(text, ')');
    Fail(node, std::string(expression.status().message()) +
                   (split ? "; inside [ ] or { }, quote an expression that has a comma" : ""));
  }
  for (const std::string& name : expression->names()) {
    if (further_names.contains(name) || Use(name)) continue;
    Names known = further_names;
    known.insert(names_.begin(), names_.end());
    for (const std::string_view size : kGemmSizes) known.emplace(size);
    Fail(node,
         absl::StrFormat("unknown name \"%s\"; the names here are %s", name, absl::StrJoin(known, ", ")));
  }
  for (const std::string& name : expression->tensors()) BufferName(node, name);
  return {*expression, LineOf(node)};
}

Value Reader::ReadValue(const YAML::Node& node, const Names& further_names) {
  Value value = ReadOperand(node, further_names);
  if (!value.expression.tensors().empty())
    Fail(node, "only expect and the operands of a reference can read a buffer's elements");
  return value;
}

std::optional<Value> Reader::ReadOptional(const YAML::Node& node) {
  return node ? std::optional(ReadValue(node)) : std::nullopt;
}

std::vector<Value> Reader::ReadValues(const YAML::Node& node, std::string_view what) {
  std::vector<Value> values;
  for (const YAML::Node& item : Items(node, what)) values.push_back(ReadValue(item));
  return values;
}

Choice<Type> Reader::ReadType(const YAML::Node& node) {
  return ReadChoice(node, [](const YAML::Node& word) {
    return Types()[formats::yaml::Choice(word, "type", TypeNames())].type;
  });
}

}  // namespace wavegate::launch::spec
