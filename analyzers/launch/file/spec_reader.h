// Reads the parts of a launch file that use names, and keeps track of the names.
//
// Every method throws for a mistake, so it belongs within formats::yaml::ReadYaml.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "analyzers/launch/file/launch_spec.h"
#include "common/formats/yaml.h"

namespace wavegate::launch::spec {

using Names = std::set<std::string>;

std::vector<std::string_view> TypeNames();

class Reader {
 public:
  // Sizes are added to `sizes`, which must outlive the reader.
  explicit Reader(std::vector<Size>& sizes) : sizes_(sizes) {}

  void Define(const std::string& name, const YAML::Node& at);
  bool IsDefined(const std::string& name) const { return names_.contains(name); }
  // Whether the name has a value. M, N, K and batch become sizes, unless a constant has taken the name.
  bool Use(const std::string& name);

  void DefineBuffer(const std::string& name) { buffers_.insert(name); }
  const Names& buffers() const { return buffers_; }
  std::string BufferName(const YAML::Node& node, const std::string& name) const;

  Value ReadValue(const YAML::Node& node, const Names& further_names = {});
  // The same, but it may read the buffers' elements.
  Value ReadOperand(const YAML::Node& node, const Names& further_names);
  std::optional<Value> ReadOptional(const YAML::Node& node);
  std::vector<Value> ReadValues(const YAML::Node& node, std::string_view what);

  // `read` takes the node of one option.
  template <typename Read>
  auto ReadChoice(const YAML::Node& node, Read read) {
    Choice<std::invoke_result_t<Read, const YAML::Node&>> choice;
    if (!node) return choice;
    choice.line = formats::yaml::LineOf(node);
    if (!node.IsMap()) {
      choice.options.push_back({read(node)});
      return choice;
    }
    for (const auto& [thing, condition] : formats::yaml::Entries(node, "a choice")) {
      const bool always = condition.IsScalar() && condition.Scalar() == "otherwise";
      choice.options.push_back({read(thing), always ? std::nullopt : std::optional(ReadValue(condition))});
    }
    if (choice.options.empty()) formats::yaml::Fail(node, "a choice needs at least one option");
    return choice;
  }

  // `words` are in the order of the enumerators.
  template <typename Enum>
  Choice<Enum> ReadWord(const YAML::Node& node, std::string_view what,
                        const std::vector<std::string_view>& words) {
    return ReadChoice(node, [&](const YAML::Node& word) {
      return static_cast<Enum>(formats::yaml::Choice(word, what, words));
    });
  }
  Choice<Type> ReadType(const YAML::Node& node);

 private:
  std::vector<Size>& sizes_;
  Names names_;
  Names buffers_;
};

// The value of a launch's "arguments".
std::vector<Argument> ReadArguments(const YAML::Node& node, Reader& reader);
// Sets the file's reference. Its buffers must have been read.
void ReadReference(const YAML::Node& node, Reader& reader, File& file);

}  // namespace wavegate::launch::spec
