#include "common/base/text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace wavegate {
namespace {

bool IsPlain(char c, std::string_view punctuation) {
  return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos;
}

}  // namespace

std::vector<std::string_view> SplitLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

bool IsPlain(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) { return IsPlain(c, punctuation); });
}

std::string MadePlain(std::string text, std::string_view punctuation) {
  std::ranges::replace_if(text, [&](char c) { return !IsPlain(c, punctuation); }, '_');
  return text;
}

std::string GlobFor(const std::string& name) {
  return absl::StrReplaceAll(name, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
}

}  // namespace wavegate
