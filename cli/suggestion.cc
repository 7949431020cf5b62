#include "cli/suggestion.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace wavegate::cli {
namespace {

constexpr size_t kMostSlips = 2;

// Letters that are added, left out, changed or swapped with their neighbour.
size_t Slips(const std::string& a, const std::string& b) {
  std::vector<std::vector<size_t>> slips(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(slips[0].begin(), slips[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    slips[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      slips[i][j] = std::min(
          {slips[i - 1][j] + 1, slips[i][j - 1] + 1, slips[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        slips[i][j] = std::min(slips[i][j], slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

// Empty if none is near.
std::string Nearest(const std::string& word, const std::vector<std::string>& names) {
  std::string nearest;
  size_t least = std::min(kMostSlips, word.size() / 2) + 1;
  for (const std::string& name : names) {
    if (word.size() > name.size() + kMostSlips) continue;
    const size_t slips =
        word.size() > 2 && name.starts_with(word) ? 1 : Slips(absl::AsciiStrToLower(word), name);
    if (slips < least) nearest = name;
    least = std::min(least, slips);
  }
  return nearest;
}

std::string SuggestCommand(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    if (!command->get_group().empty()) names.push_back(command->get_name());
  }
  std::string meant = Nearest(word, names);
  if (std::error_code ignored;
      meant.empty() && app.get_parent() == nullptr && std::filesystem::exists(word, ignored))
    meant = "check " + word;
  return meant.empty() ? "" : absl::StrCat("'", word, "' is not a command; did you mean '", meant, "'?");
}

std::string SuggestOption(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options())
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  if (std::ranges::count(names, word) != 0) return "";
  const std::string meant = Nearest(word, names);
  return meant.empty() ? "" : absl::StrCat("'--", word, "' is not an option; did you mean '--", meant, "'?");
}

}  // namespace

std::string SuggestSpelling(const CLI::App& app, std::span<char* const> words) {
  const CLI::App* current = &app;
  for (const std::string word : words) {
    if (word == "--") break;
    if (word.starts_with("--")) {
      if (std::string hint = SuggestOption(*current, word.substr(2, word.find('=') - 2)); !hint.empty())
        return hint;
    } else if (!word.starts_with('-') && !current->get_subcommands(nullptr).empty()) {
      const auto named =
          current->get_subcommands([&](const CLI::App* command) { return command->check_name(word); });
      if (named.empty()) return SuggestCommand(*current, word);
      current = named.front();
    }
  }
  return "";
}

}  // namespace wavegate::cli
