// `wavegate complete -- WORD...`, which the scripts in completion/ call. It reads the parser itself, so it
// knows every command and flag.
#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "cli/command.h"

namespace wavegate::cli {
namespace {

using Words = std::vector<std::string>;

// A flag with a fixed set of values shows them in its help as "a|b|c".
Words Values(const CLI::Option& flag) {
  const std::string shown = flag.get_option_text().empty() ? flag.get_type_name() : flag.get_option_text();
  if (shown.find('|') == std::string::npos) return {};
  return absl::StrSplit(shown, '|');
}

Words Flags(const CLI::App& command) {
  Words flags;
  for (const CLI::Option* flag : command.get_options()) {
    if (flag->get_group().empty()) continue;
    for (const std::string& name : flag->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

std::vector<const CLI::App*> Subcommands(const CLI::App& command) {
  return command.get_subcommands([](const CLI::App* inner) { return !inner->get_group().empty(); });
}

Words Offers(const CLI::App& app, std::span<const std::string> earlier, const std::string& last) {
  const CLI::App* command = &app;
  for (const std::string& word : earlier) {
    for (const CLI::App* inner : Subcommands(*command)) {
      if (inner->get_name() == word) command = inner;
    }
  }
  if (!earlier.empty() && earlier.back().starts_with('-')) {
    const CLI::Option* flag = command->get_option_no_throw(earlier.back());
    if (flag != nullptr && flag->get_items_expected_min() > 0) return Values(*flag);
  }
  if (last.starts_with('-')) return Flags(*command);
  Words names;
  for (const CLI::App* inner : Subcommands(*command)) names.push_back(inner->get_name());
  return names;
}

}  // namespace

Command AddCompleteCommand(CLI::App& app) {
  CLI::App* parser = app.add_subcommand("complete", "Print the words that could replace the last one");
  parser->group("");
  auto words = std::make_shared<Words>();
  parser->add_option("WORD", *words)->required();
  return {parser, [&app, words]() -> absl::StatusOr<int> {
            for (const std::string& offer : Offers(app, {words->begin(), words->end() - 1}, words->back())) {
              if (offer.starts_with(words->back())) std::cout << offer << '\n';
            }
            return 0;
          }};
}

}  // namespace wavegate::cli
