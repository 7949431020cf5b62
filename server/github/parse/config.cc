#include "server/github/parse/config.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/limits.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/formats/shape.h"
#include "common/formats/suppression_file.h"
#include "common/formats/yaml.h"
#include "server/github/parse/paths.h"

namespace wavegate::github {
namespace {

using formats::yaml::Choice;
using formats::yaml::Fail;
using formats::yaml::Fields;

constexpr size_t kLongestName = 64;
constexpr size_t kLongestValue = 1024;
// Aliases let a short file stand for a long one.
constexpr size_t kMostValues = 10'000;

// An empty value is placed at whatever follows it, so it is refused by its key.
Fields FilledFields(const YAML::Node& node, const std::string& what,
                    const std::vector<std::string_view>& keys) {
  Fields fields(node, what, keys);
  for (const auto& [key, value] : fields.entries()) {
    if (value.IsNull() && key.Scalar() != "suppressions") Fail(key, "'" + key.Scalar() + "' has no value");
  }
  return fields;
}

std::vector<YAML::Node> Items(const YAML::Node& node) {
  return formats::yaml::Items(node, "the list", kMostValues);
}

// Its methods throw YAML::Exception.
class Reader {
 public:
  bot::Config Read(const YAML::Node& root) {
    const Fields fields =
        FilledFields(root, "the file",
                     {"version", "mode", "fail-on", "gists", "paths", "include", "targets", "kernels",
                      "shapes", "launch", "assume", "overrides", "artifacts", "submissions", "suppressions"});
    fields.RequireFirstVersion();
    bot::Config config = DefaultConfig();
    *config.mutable_selection() = ReadSelection(fields);
    for (const auto& [name, value] : fields.entries()) {
      const std::string& key = name.Scalar();
      if (key == "mode") config.set_advisory(Choice(value, key, {"blocking", "advisory"}) == 1);
      if (key == "fail-on")
        config.set_fail_on(Choice(value, key, {"error", "warning"}) == 1 ? v1::WARNING : v1::ERROR);
      if (key == "gists")
        config.set_gists(
            static_cast<bot::Config::Gists>(Choice(value, key, {"if-public", "always", "never"})));
      if (key == "paths") *config.mutable_paths() = Paths(key, value);
      if (key == "include") {
        for (const YAML::Node& item : Items(value)) config.add_include(PlainPath(key, item));
      }
      if (key == "artifacts") *config.mutable_artifacts() = ReadExpected(value, "workflow");
      if (key == "overrides") ReadOverrides(value, config);
      if (key == "submissions") {
        for (const YAML::Node& item : Items(value)) *config.add_submissions() = ReadExpected(item, "name");
      }
      if (key == "suppressions") ReadSuppressions(value, config);
    }
    return config;
  }

 private:
  std::string Text(const std::string& key, const YAML::Node& node) {
    Count(node);
    // YAML takes !old/** for a tag, and then the value is missing.
    if (node.Tag().starts_with('!') && node.Tag() != "!")
      Fail(node, "put a value that starts with ! in quotes");
    std::string text(absl::StripAsciiWhitespace(node.Scalar()));
    if (text.empty() || text.size() > kLongestValue || std::ranges::any_of(text, absl::ascii_iscntrl))
      Fail(node, absl::StrCat("'", key, "' needs one line of text, of at most ", kLongestValue, " bytes"));
    if (WithoutInvalidUtf8(text) != text) Fail(node, "this is not UTF-8; save the file as that");
    return text;
  }

  void Count(const YAML::Node& node) {
    if (++values_ > kMostValues) Fail(node, absl::StrCat("the file has more than ", kMostValues, " values"));
  }

  // A path that could never match would silently switch the check off.
  std::string Path(const std::string& key, const YAML::Node& node) {
    const std::string text = Text(key, node);
    if (absl::StrContains(text, '\\')) Fail(node, "'" + text + "' has a backslash; write paths with /");
    if (absl::StrContains(text, '{')) Fail(node, "'" + text + "' has braces; list each path instead");
    if (absl::StrContains(text, ", ")) Fail(node, "'" + text + "' is one path; put a list in [ and ]");
    const size_t start = text.starts_with('!') ? 1 : 0;
    const std::optional<std::string> path = Resolve("", "./" + text.substr(start));
    if (!path) Fail(node, "'" + text + "' leads out of the repository");
    return text.substr(0, start) + *path;
  }

  std::string PlainPath(const std::string& key, const YAML::Node& node) {
    std::string path = Path(key, node);
    if (path.starts_with('!') || FolderOfGlob(path) != path) Fail(node, "'" + key + "' takes no glob");
    return path;
  }

  Globs Paths(const std::string& key, const YAML::Node& node) {
    Globs paths;
    for (const YAML::Node& item : Items(node)) paths.Add(Path(key, item));
    if (!paths.empty() && paths[0].starts_with('!'))
      Fail(node, "'" + key + "' starts with an exclusion; put \"**\" or other paths ahead of it");
    return paths;
  }

  bot::Selection ReadSelection(const Fields& fields) {
    bot::Selection selection;
    for (const auto& [name, value] : fields.entries()) {
      const std::string& key = name.Scalar();
      if (key == "launch") selection.set_launch(PlainPath(key, value));
      if (key != "targets" && key != "kernels" && key != "shapes" && key != "assume") continue;
      for (const YAML::Node& item : Items(value)) AddValue(key, item, selection);
    }
    return selection;
  }

  void AddValue(const std::string& key, const YAML::Node& node, bot::Selection& selection) {
    const std::string text = Text(key, node);
    if (key == "kernels") {
      if (absl::StrContains(text, ", ")) Fail(node, "'" + text + "' is one glob; put a list in [ and ]");
      selection.add_kernels(text);
    } else if (key == "assume") {
      if (!IsPlainName(text)) Fail(node, "'" + text + "' is not one predicate's name; put a list in [ and ]");
      selection.add_assume(text);
    } else if (key == "targets") {
      const std::string target = absl::AsciiStrToLower(text);
      if (!IsTarget(target)) Fail(node, "'" + text + "' is no target such as gfx942");
      if (std::ranges::count(selection.targets(), target) == 0) selection.add_targets(target);
    } else {
      const absl::StatusOr<v1::Shape> shape = formats::ParseShape(text);
      if (!shape.ok()) Fail(node, absl::StrCat("the shape '", text, "': ", shape.status().message()));
      *selection.add_shapes() = *shape;
      if (std::cmp_greater(selection.shapes_size(), limits::kShapes))
        Fail(node, absl::StrCat("there are more than ", limits::kShapes, " shapes"));
    }
  }

  void ReadOverrides(const YAML::Node& list, bot::Config& config) {
    for (const YAML::Node& item : Items(list)) {
      const Fields fields =
          FilledFields(item, "the override", {"paths", "targets", "kernels", "shapes", "launch", "assume"});
      Count(item);
      bot::Config::Override& entry = *config.add_overrides();
      *entry.mutable_paths() = Paths("paths", fields.Required("paths"));
      *entry.mutable_selection() = ReadSelection(fields);
    }
  }

  bot::Config::Expected ReadExpected(const YAML::Node& node, const std::string& name_key) {
    const Fields fields = FilledFields(node, "the entry", {name_key, "paths"});
    bot::Config::Expected expected;
    const std::string name = Text(name_key, fields.Required(name_key));
    expected.set_name(name_key == "workflow" ? name.substr(name.rfind('/') + 1) : name);
    if (name_key == "workflow" && !name.ends_with(".yml") && !name.ends_with(".yaml"))
      Fail(fields.Required(name_key), "'workflow' must be the name of its file, such as kernels.yml");
    if (name_key == "name" && !IsPlainName(name))
      Fail(fields.Required(name_key), "'name' takes up to 64 letters, digits and characters of ._-");
    *expected.mutable_paths() = Paths("paths", fields.Required("paths"));
    return expected;
  }

  void ReadSuppressions(const YAML::Node& list, bot::Config& config) {
    // Measured ahead of the copying.
    for (const YAML::Node& item : list.IsSequence() ? list : YAML::Node()) {
      for (const auto& field : item.IsMap() ? item : YAML::Node()) {
        Count(field.second);
        if (field.second.Scalar().size() > kLongestValue)
          Fail(field.second, absl::StrCat("the value has more than ", kLongestValue, " bytes"));
      }
    }
    for (v1::Suppression& entry : formats::ReadSuppressionList(list)) {
      DropInvalidUtf8(entry);
      *config.add_suppressions() = std::move(entry);
    }
  }

  size_t values_ = 0;
};

}  // namespace

bot::Config DefaultConfig() {
  bot::Config config;
  config.add_paths("**");
  config.set_fail_on(v1::ERROR);
  return config;
}

absl::StatusOr<bot::Config> ParseConfig(const std::string& text) {
  if (text.size() > kMostConfigBytes)
    return absl::InvalidArgumentError(
        absl::StrCat(kConfigPath, " has more than ", kMostConfigBytes, " bytes"));
  bot::Config config;
  const absl::Status status = formats::yaml::ReadYaml(
      kConfigPath, text, [&](const YAML::Node& root) { config = Reader().Read(root); });
  if (status.ok()) return config;
  // YAML takes *.s for an alias.
  const bool is_alias = absl::StrContains(status.message(), "anchor is not defined");
  return absl::InvalidArgumentError(absl::StrCat(status.message(), is_alias ? "; put a glob in quotes" : ""));
}

void Override(const bot::Selection& changes, bot::Selection& selection) {
  if (!changes.assume().empty()) *selection.mutable_assume() = changes.assume();
  if (!changes.targets().empty()) *selection.mutable_targets() = changes.targets();
  if (!changes.kernels().empty()) *selection.mutable_kernels() = changes.kernels();
  if (!changes.shapes().empty()) *selection.mutable_shapes() = changes.shapes();
  if (!changes.launch().empty()) selection.set_launch(changes.launch());
}

bot::Selection SelectionFor(const bot::Config& config, const std::string& path) {
  bot::Selection selection = config.selection();
  for (const bot::Config::Override& entry : config.overrides()) {
    if (Matches(entry.paths(), path)) Override(entry.selection(), selection);
  }
  return selection;
}

bool IsTarget(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ':');
  const std::string& processor = parts.front();
  const std::set<std::string> features = {"xnack+", "xnack-", "sramecc+", "sramecc-"};
  return processor.starts_with("gfx") && (processor.size() == 6 || processor.size() == 7) &&
         processor.find_first_not_of("0123456789abcdef", 3) == std::string::npos &&
         std::all_of(parts.begin() + 1, parts.end(),
                     [&](const std::string& f) { return features.contains(f); });
}

bool IsPlainName(const std::string& text) {
  return !text.empty() && text.size() <= kLongestName && IsPlain(text, "._-");
}

}  // namespace wavegate::github
