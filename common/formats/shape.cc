#include "common/formats/shape.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace wavegate::formats {
namespace {

using Words = std::vector<std::string>;

constexpr std::array kSizeNames = {"M", "N", "K", "the batch"};
constexpr const char* kAroundNames = " \t=:,;'\"{}[]()";

Words Split(const std::string& text, const char* separators) {
  return absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipWhitespace());
}

bool IsDigits(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// A spreadsheet may write 4096 as "4,096", "4.096", "4 096" or "4096.0". Sizes are whole, so only "4.000"
// and "4,000" can be read in two ways.
absl::StatusOr<uint32_t> ParseSize(const char* name, const std::string& cell) {
  const std::string text(
      absl::StripAsciiWhitespace(absl::StrReplaceAll(cell, {{"\u00a0", " "}, {"\u202f", " "}})));
  const auto refuse = [&](const char* why) {
    return absl::InvalidArgumentError(absl::StrCat(name, " is '", text, "', ", why));
  };
  if (text.empty()) return absl::InvalidArgumentError(absl::StrCat(name, " is missing"));

  Words groups = absl::StrSplit(text, absl::ByAnyChar(",. '"));
  const bool ends_in_zeros = groups.size() > 1 && groups.back().find_first_not_of('0') == std::string::npos &&
                             absl::ascii_ispunct(text[text.size() - groups.back().size() - 1]);
  if (ends_in_zeros && groups.size() == 2 && groups[0].size() <= 3 && groups[1].size() == 3) {
    return refuse("which can be read in two ways; write digits alone");
  }
  if (ends_in_zeros && (groups.back().size() != 3 || groups[0].size() > 3)) groups.pop_back();
  const auto is_thousands = [](const std::string& group) { return group.size() == 3; };
  const std::string digits = absl::StrJoin(groups, "");
  if (!IsDigits(digits) || groups[0].empty() || (groups.size() > 1 && groups[0].size() > 3) ||
      !std::all_of(groups.begin() + 1, groups.end(), is_thousands)) {
    return refuse("not a whole number");
  }
  if (digits.size() > 1 && digits[0] == '0')
    return refuse("with a leading zero; leave out thousands separators");
  uint32_t size = 0;
  if (!absl::SimpleAtoi(digits, &size)) return refuse("which does not fit 32 bits");
  return size;
}

absl::StatusOr<v1::Shape> ParseTensileEntry(const std::string& text) {
  if (absl::StrContains(text, "Range:")) {
    return absl::InvalidArgumentError(
        "Tensile's Range entries are not read; list the sizes as Exact entries");
  }
  const size_t open = text.find('[');
  const size_t close = text.find(']', open);
  const Words sizes =
      close == std::string::npos ? Words() : Split(text.substr(open + 1, close - open - 1), ",");
  if (sizes.size() == 3) return MakeShape(sizes);
  // Four leading dimensions may follow.
  if (sizes.size() == 4 || sizes.size() == 8) return MakeShape({sizes[0], sizes[1], sizes[3], sizes[2]});
  return absl::InvalidArgumentError("expected Exact: [M, N, batch, K] on one line");
}

// "M=1 N=2 K=3", or a command line, where options that name no size are passed over.
absl::StatusOr<v1::Shape> ParseNamedSizes(const std::string& text, bool is_command) {
  const Words words = Split(text, kAroundNames);
  Words sizes(kSizeNames.size());
  for (size_t i = 0; i < words.size(); i += is_command ? 1 : 2) {
    const std::optional<size_t> size = SizeNamed(words[i]);
    if (is_command && !(size && words[i].starts_with('-'))) continue;
    if (!size) return absl::InvalidArgumentError("'" + words[i] + "' is not M, N, K or batch");
    if (i + 1 == words.size() || !sizes[*size].empty()) {
      return absl::InvalidArgumentError(absl::StrCat(kSizeNames[*size], " needs exactly one value"));
    }
    sizes[*size] = words[i + 1];
  }
  return MakeShape(sizes);
}

// It is a GEMM's if it names M, N and K, and nothing else but the batch.
absl::StatusOr<v1::Shape> ParseNames(const std::string& text) {
  const Words words = Split(text, kAroundNames);
  std::array<bool, kSizeNames.size()> named{};
  for (size_t i = 0; i < words.size(); i += 2) {
    const std::optional<size_t> size = SizeNamed(words[i]);
    if (!size) return MakeNamedShape(words);
    named[*size] = true;
  }
  const bool is_gemm = words.empty() || (named[0] && named[1] && named[2]);
  return is_gemm ? ParseNamedSizes(text, /*is_command=*/false) : MakeNamedShape(words);
}

// "{function: matmul, transA: N, M: 1, ...}", where keys that name no size are passed over.
absl::StatusOr<v1::Shape> ParseBenchmarkEntry(const std::string& text) {
  std::string sizes;
  for (const std::string& field : Split(text, "{,}")) {
    if (SizeNamed(field.substr(0, field.find(':')))) sizes += field + ",";
  }
  return ParseNamedSizes(sizes, /*is_command=*/false);
}

absl::StatusOr<v1::Shape> ParseSequence(const std::string& text) {
  const std::string plain = absl::StrReplaceAll(
      text, {{"×", "x"}, {"X", "x"}, {"*", "x"}, {"\"", ""}, {"(", ""}, {")", ""}, {"[", ""}, {"]", ""}});
  // A spreadsheet ends a row with empty cells. Any other empty cell is a missing size.
  const std::string row = plain.substr(0, plain.find_last_not_of(",; \t") + 1);
  const size_t first = row.find_first_of(absl::StrContains(row, "x")   ? "x"
                                         : absl::StrContains(row, ";") ? ";"
                                                                       : ",");
  const Words sizes = first == std::string::npos ? Split(row, " \t") : Words(absl::StrSplit(row, row[first]));
  if (sizes.size() != 3 && sizes.size() != 4)
    return absl::InvalidArgumentError("expected MxNxK or MxNxKxBATCH");
  if (sizes.size() == 4 && absl::StrContains(text, "[")) {
    return absl::InvalidArgumentError(
        "the batch could be third or last; write MxNxKxBATCH or Exact: [M, N, batch, K]");
  }
  return MakeShape(sizes);
}

bool IsCommand(const std::string& text) {
  return absl::StrContains(text, "hipblaslt-bench ") || absl::StrContains(text, "rocblas-bench ");
}

// What the two benchmarks read with --yaml, and their libraries' profile logs.
bool IsBenchmarkEntry(const std::string& text) {
  return absl::StrContains(text, "{") && absl::StrContains(text, "function:");
}

}  // namespace

bool IsToolLine(const std::string& text) {
  return IsCommand(text) || IsBenchmarkEntry(text) || absl::StrContains(text, "Exact:") ||
         absl::StrContains(text, "Range:");
}

bool IsSizeName(const std::string& name) {
  constexpr size_t kLongest = 64;
  return !name.empty() && name.size() <= kLongest && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

std::optional<size_t> SizeNamed(const std::string& name) {
  static const std::map<std::string, size_t> kNames = {
      {"m", 0}, {"sizem", 0}, {"n", 1},       {"sizen", 1},      {"k", 2},        {"sizek", 2},
      {"b", 3}, {"batch", 3}, {"batches", 3}, {"batchcount", 3}, {"batchsize", 3}};
  std::string letters = absl::AsciiStrToLower(name);
  std::erase_if(letters, [](char c) { return !absl::ascii_isalnum(c); });
  const auto found = kNames.find(letters);
  return found == kNames.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<v1::Shape> MakeShape(const std::vector<std::string>& sizes) {
  std::array<uint32_t, kSizeNames.size()> values = {0, 0, 0, 1};
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string text = i < sizes.size() ? sizes[i] : "";
    if (i == 3 && absl::StripAsciiWhitespace(text).empty()) break;
    const absl::StatusOr<uint32_t> value = ParseSize(kSizeNames[i], text);
    if (!value.ok()) return value.status();
    // With K = 0 a GEMM still scales C.
    if (*value == 0 && i != 2)
      return absl::InvalidArgumentError(absl::StrCat(kSizeNames[i], " must be at least 1"));
    values[i] = *value;
  }
  v1::Shape shape;
  shape.set_m(values[0]);
  shape.set_n(values[1]);
  shape.set_k(values[2]);
  shape.set_batch(values[3]);
  return shape;
}

absl::StatusOr<v1::Shape> MakeNamedShape(const std::vector<std::string>& words) {
  if (words.size() > 2 * kMostSizes) {
    return absl::InvalidArgumentError(absl::StrCat("a shape has ", kMostSizes, " sizes at most"));
  }
  v1::Shape shape;
  for (size_t i = 0; i < words.size(); i += 2) {
    const std::string& name = words[i];
    if (!IsSizeName(name)) return absl::InvalidArgumentError("'" + name + "' is not the name of a size");
    if (i + 1 == words.size() || std::ranges::count(words, name) > 1) {
      return absl::InvalidArgumentError(name + " needs exactly one value");
    }
    const absl::StatusOr<uint32_t> value = ParseSize(name.c_str(), words[i + 1]);
    if (!value.ok()) return value.status();
    v1::Shape::Size& size = *shape.add_sizes();
    size.set_name(name);
    size.set_value(*value);
  }
  return shape;
}

absl::StatusOr<v1::Shape> ParseShape(const std::string& text) {
  if (IsCommand(text)) return ParseNamedSizes(text, /*is_command=*/true);
  if (IsBenchmarkEntry(text)) return ParseBenchmarkEntry(text);
  if (IsToolLine(text)) return ParseTensileEntry(text);
  // It may be an item of a YAML or Markdown list.
  const std::string item(absl::StripPrefix(absl::StripLeadingAsciiWhitespace(text), "- "));
  const bool has_names = item.find_first_of("=:") != std::string::npos;
  return has_names ? ParseNames(item) : ParseSequence(item);
}

}  // namespace wavegate::formats
