#include "common/formats/patch.h"

#include <algorithm>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"

namespace wavegate::formats {
namespace {

constexpr size_t kContextLines = 3;

struct Row {
  char mark;  // ' ', '-' or '+'.
  std::string_view line;

  bool IsChange() const { return mark != ' '; }
};

std::vector<Row> Rows(std::string_view text, const LineEdits& edits) {
  std::vector<Row> rows;
  uint32_t number = 0;
  for (const std::string_view line : SplitLines(text)) {
    const auto edit = edits.find(++number);
    std::vector<std::string_view> added;
    if (edit != edits.end()) added = SplitLines(edit->second);
    const bool stays = edit == edits.end() || (!added.empty() && added.back() == line);
    if (!stays) rows.push_back({'-', line});
    if (stays && !added.empty()) added.pop_back();
    for (const std::string_view addition : added) rows.push_back({'+', addition});
    if (stays) rows.push_back({' ', line});
  }
  return rows;
}

// As git writes it.
std::string Heading(const std::string& name) {
  const std::string escaped = absl::Utf8SafeCEscape(name);
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }))
    return '"' + escaped + '"';
  return name.find(' ') == std::string::npos ? name : name + '\t';
}

}  // namespace

std::string ApplyEdits(std::string_view text, const LineEdits& edits) {
  std::string edited;
  for (const Row& row : Rows(text, edits)) {
    if (row.mark != '-') edited += row.line;
  }
  return edited;
}

std::string UnifiedDiff(const std::string& path, std::string_view text, const LineEdits& edits) {
  const std::vector<Row> rows = Rows(text, edits);
  const auto is_shown = [&](size_t r) {
    return std::any_of(rows.data() + r - std::min(r, kContextLines),
                       rows.data() + std::min(rows.size(), r + kContextLines + 1),
                       [](const Row& row) { return row.IsChange(); });
  };
  std::string patch = "--- " + Heading("a/" + path) + "\n+++ " + Heading("b/" + path) + "\n";
  size_t old_lines = 0;
  size_t new_lines = 0;
  for (size_t r = 0; r < rows.size();) {
    std::string hunk;
    size_t old_count = 0;
    size_t new_count = 0;
    for (; r < rows.size() && is_shown(r); ++r) {
      (hunk += rows[r].mark) += rows[r].line;
      if (!hunk.ends_with('\n')) hunk += "\n\\ No newline at end of file\n";
      old_count += rows[r].mark == '+' ? 0 : 1;
      new_count += rows[r].mark == '-' ? 0 : 1;
    }
    if (!hunk.empty())
      absl::StrAppendFormat(&patch, "@@ -%d,%d +%d,%d @@\n%s", old_lines + 1, old_count, new_lines + 1,
                            new_count, hunk);
    // The row that ended the hunk is the same in both.
    old_lines += old_count + 1;
    new_lines += new_count + 1;
    ++r;
  }
  return patch;
}

}  // namespace wavegate::formats
