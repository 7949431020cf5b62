#include "common/report/arguments.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"

namespace wavegate::report {
namespace {

using Argument = v1::Profile::Argument;

constexpr uint32_t kUsualBlock = 256;

bool IsPointer(const Argument& argument) { return argument.kind() == "global_buffer"; }

// A JSON string is a YAML one too.
std::string Quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

// Whether YAML and a launch file both read it as a name, and as nothing else.
bool IsUsableName(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  return !name.empty() && IsPlain(name, "_") && !absl::ascii_isdigit(name.front()) && lower != "null" &&
         lower != "pointer";
}

// The type of a number, or of each piece of a structure.
std::pair<std::string, uint32_t> PieceOf(const Argument& argument) {
  const std::map<std::string, uint32_t> floats = {{"f16", 2}, {"f32", 4}, {"f64", 8}};
  if (const auto found = floats.find(argument.type());
      found != floats.end() && found->second == argument.size())
    return *found;
  if (argument.size() == 8) return {"u64", 8};
  if (argument.size() % 4 == 0) return {"u32", 4};
  return argument.size() % 2 == 0 ? std::pair("u16", 2) : std::pair("u8", 1);
}

bool CanGoByName(const std::vector<Argument>& arguments) {
  return std::ranges::all_of(arguments, [&](const Argument& argument) {
    return IsUsableName(argument.name()) &&
           std::ranges::count(arguments, argument.name(), &Argument::name) == 1 &&
           (IsPointer(argument) || PieceOf(argument).second == argument.size());
  });
}

std::string ListedNumber(const Argument& argument) {
  constexpr uint32_t kMostPieces = 128;
  const auto [type, bytes] = PieceOf(argument);
  std::string lines;
  for (uint32_t piece = 0; piece < std::min(argument.size() / bytes, kMostPieces); ++piece) {
    absl::StrAppendFormat(&lines, "      - {offset: %d, %s: 0}", argument.offset() + (piece * bytes), type);
    if (piece == 0 && IsUsableName(argument.name())) absl::StrAppend(&lines, "  # ", argument.name());
    lines += '\n';
  }
  return lines;
}

}  // namespace

std::vector<Argument> GivenArguments(const v1::Profile& profile) {
  std::map<std::string, int> uses;
  for (const Argument& argument : profile.arguments()) ++uses[argument.name()];
  std::vector<Argument> given;
  for (const Argument& argument : profile.arguments()) {
    const bool is_padding = !IsPointer(argument) && !argument.name().empty() && uses[argument.name()] > 1;
    if (!is_padding && !argument.kind().starts_with("hidden_")) given.push_back(argument);
  }
  return given;
}

std::string LaunchSkeleton(const v1::KernelReport& kernel) {
  const std::vector<Argument> arguments = GivenArguments(kernel.profile());
  const bool by_name = CanGoByName(arguments);
  std::string buffers;
  std::string values;
  for (const Argument& argument : arguments) {
    if (!IsPointer(argument)) {
      const bool is_float = PieceOf(argument).first.starts_with('f');
      values += by_name ? absl::StrCat("      ", argument.name(), is_float ? ": 0.0\n" : ": 0\n")
                        : ListedNumber(argument);
      continue;
    }
    const bool keeps_name = by_name && argument.name() != "elements";
    const std::string buffer = keeps_name ? argument.name() : absl::StrCat("buffer_at_", argument.offset());
    absl::StrAppend(&buffers, "  ", buffer, ": {type: f32, shape: [elements], role: output, fill: zero}\n");
    values += by_name ? absl::StrCat("      ", argument.name(), ": ", buffer, "\n")
                      : absl::StrFormat("      - {offset: %d, pointer: %s}\n", argument.offset(), buffer);
  }
  const uint32_t most = kernel.resources().workgroup_size();
  return absl::StrFormat(
      R"(version: 1
kernel: %s
# Name the problem's sizes here, with their defaults. --shape elements=N replaces one.
sizes: {elements: 262144}
# Give each buffer its type and shape. For an input, take away role and fill.
buffers:
%slaunches:
  - grid: 1  # In workgroups.
    block: %d
    # A float needs its point, as in 1.0, or its type.%s
    arguments:
%s# A reference, or "expect" on a buffer, says what the outputs should hold.
)",
      Quoted(kernel.name()), buffers, most == 0 || most == 1024 ? kUsualBlock : most,
      kernel.profile().arguments().empty() ? " The kernel's metadata declares no argument." : "", values);
}

}  // namespace wavegate::report
