// The flags that the service's commands share.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/generated_enum_reflection.h>
#include <google/protobuf/map.h>

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/service/remote.h"

namespace wavegate::cli {

inline constexpr char kDataHelp[] =
    "The local server's data directory (default: $WAVEGATE_DATA, else the XDG state directory)";

inline void AddRemoteFlags(CLI::App& parser, Remote& remote) {
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    return parser.add_option(name, value, help)->type_name(type)->group("Server");
  };
  parser.get_formatter()->column_width(34);
  add("--server", remote.server, "HOST:PORT", "Its gRPC address (default: the local server)")
      ->envname("WAVEGATE_SERVER");
  add("--token-file", remote.token_file, "FILE",
      "Holds the token (default: $WAVEGATE_TOKEN, else the local server's)");
  add("--tls-ca", remote.tls_authorities, "FILE", "Use TLS, and trust the authorities in this PEM file")
      ->envname("WAVEGATE_TLS_CA");
  parser
      .add_flag_function(
          "--tls,!--no-tls", [&remote](int64_t count) { remote.tls = count > 0; },
          "Whether to use TLS, with the system's authorities (default: unless on loopback)")
      ->group("Server")
      ->envname("WAVEGATE_TLS");
  add("--data", remote.data, "DIR", kDataHelp);
}

// Takes the name of one of an enum's values but its zero, in either case.
template <typename Enum, typename Message>
CLI::Option* AddEnumFlag(CLI::App& parser, const std::string& name, const char* help, Message& message,
                         void (Message::*set)(Enum)) {
  const google::protobuf::EnumDescriptor* type = google::protobuf::GetEnumDescriptor<Enum>();
  std::vector<std::string> names;
  for (int i = 1; i < type->value_count(); ++i)
    names.push_back(absl::AsciiStrToLower(type->value(i)->name()));
  const std::string listed = absl::StrJoin(names, "|");
  const auto take = [=, &message](const std::string& text) {
    const auto* value = type->FindValueByName(absl::AsciiStrToUpper(text));
    if (value == nullptr || value->number() == 0)
      throw CLI::ValidationError(name, "'" + text + "' is not one of " + listed);
    (message.*set)(static_cast<Enum>(value->number()));
  };
  return parser.add_option_function<std::string>(name, take, help)->type_name(listed);
}

// --label, and a flag of its own for each label that says where files came from.
inline void AddLabelFlags(CLI::App& parser, google::protobuf::Map<std::string, std::string>& labels) {
  const auto take_all = [&labels](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      const size_t equals = text.find('=');
      if (equals == std::string::npos)
        throw CLI::ValidationError("--label", "'" + text + "' is not KEY=VALUE");
      labels[text.substr(0, equals)] = text.substr(equals + 1);
    }
    return true;
  };
  parser.add_option("--label", take_all, "Any label of the job")
      ->type_name("KEY=VALUE")
      ->take_all()
      ->group("Labels");
  const std::initializer_list<std::pair<std::string, const char*>> origin = {
      {"repository", "Where the files came from, such as ROCm/rocm-libraries"},
      {"repository_url", "Its web page, if it is not on github.com"},
      {"branch", "The branch whose history gets the results"},
      {"commit", "The commit's hash"},
      {"commit_time", "Its time, as git prints %ct or %cI"},
      {"commit_order", "A number that rises along the branch"},
      {"root", "A path that the history leaves off the names of the files"},
      {"author", "The commit's author"},
      {"pull_request", "An open pull request, which keeps the results out of the history"},
      {"merged_pull_request", "The pull request that brought the commit in"}};
  for (const auto& [key, help] : origin) {
    const auto take = [key, &labels](const std::string& value) { labels[key] = value; };
    parser.add_option_function<std::string>("--" + absl::StrReplaceAll(key, {{"_", "-"}}), take, help)
        ->group("Labels");
  }
  parser
      .add_flag_callback(
          "--whole-tree", [&labels] { labels["whole_tree"] = "true"; },
          "The job has every kernel of its commit")
      ->group("Labels");
}

}  // namespace wavegate::cli
