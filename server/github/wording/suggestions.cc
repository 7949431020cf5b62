#include "server/github/wording/suggestions.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/base/utf8.h"
#include "common/report/wording.h"
#include "server/github/wording/comment.h"

namespace wavegate::github {
namespace {

constexpr int kMostSuggestions = 30;
// Edits that are further apart get a suggestion each, so that none repeats much that is unchanged.
constexpr uint32_t kWidestGap = 10;

// Inclusive, in the later file.
struct Lines {
  uint32_t first = 0;
  uint32_t last = 0;
};

// From the headers, such as "@@ -89,11 +89,11 @@".
std::vector<Lines> HunksOf(const std::string& patch) {
  std::vector<Lines> hunks;
  for (const absl::string_view line : absl::StrSplit(patch, '\n')) {
    if (!absl::StartsWith(line, "@@ ")) continue;
    const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
    if (words.size() < 3) continue;
    const std::pair<absl::string_view, absl::string_view> range = absl::StrSplit(words[2], ',');
    uint32_t first = 0;
    uint32_t count = 1;
    if (absl::SimpleAtoi(range.first, &first) &&
        (range.second.empty() || absl::SimpleAtoi(range.second, &count)) && count > 0) {
      hunks.push_back({first, first + count - 1});
    }
  }
  return hunks;
}

// Empty if an edit lies outside the hunks.
std::vector<Lines> Stretches(const formats::LineEdits& edits, const std::vector<Lines>& hunks) {
  std::vector<Lines> stretches;
  for (const auto& edit : edits) {
    const uint32_t line = edit.first;
    const auto hunk = std::ranges::find_if(hunks, [&](Lines h) { return h.first <= line && line <= h.last; });
    if (hunk == hunks.end()) return {};
    if (stretches.empty() || stretches.back().last < hunk->first || line - stretches.back().last > kWidestGap)
      stretches.push_back({line, line});
    stretches.back().last = line;
  }
  return stretches;
}

// Nothing if the text could not be shown as it is.
std::optional<std::string> SuggestionFor(const FileFix& fix, Lines stretch) {
  std::string text;
  uint32_t number = 0;
  for (const absl::string_view line : absl::StrSplit(fix.original, '\n')) {
    if (++number > stretch.last) break;
    if (number >= stretch.first)
      text += fix.edits.contains(number) ? fix.edits.at(number) : absl::StrCat(line, "\n");
  }
  absl::StrReplaceAll({{"\r\n", "\n"}}, &text);
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  const std::string flat = absl::StrReplaceAll(text, {{"\n", " "}, {"\t", " "}});
  if (WithoutInvalidUtf8(flat) != flat || report::Printable(flat) != flat ||
      text.size() > kMostCommentBytes / 4) {
    return std::nullopt;
  }
  std::string fence = "```";
  while (absl::StrContains(text, fence)) fence += '`';
  return absl::StrCat(fence, "suggestion\n", text, fence, "\n");
}

}  // namespace

std::optional<gh::Review> SuggestFixes(const std::vector<FileFix>& fixes, const gh::PullFiles& files,
                                       const std::string& commit) {
  gh::Review review;
  for (const FileFix& fix : fixes) {
    const auto file = std::ranges::find(files.items(), fix.path, &gh::PullFiles::File::filename);
    if (file == files.items().end()) return std::nullopt;
    const std::vector<Lines> stretches = Stretches(fix.edits, HunksOf(file->patch()));
    if (stretches.empty()) return std::nullopt;
    for (const Lines& stretch : stretches) {
      const std::optional<std::string> body = SuggestionFor(fix, stretch);
      if (!body || review.comments_size() == kMostSuggestions) return std::nullopt;
      gh::Review::Comment& comment = *review.add_comments();
      comment.set_path(fix.path);
      comment.set_body(*body);
      comment.set_line(static_cast<int32_t>(stretch.last));
      comment.set_side("RIGHT");
      if (stretch.first == stretch.last) continue;
      comment.set_start_line(static_cast<int32_t>(stretch.first));
      comment.set_start_side("RIGHT");
    }
  }
  if (review.comments().empty()) return std::nullopt;
  review.set_commit_id(commit);
  review.set_event("COMMENT");
  review.set_body(review.comments_size() == 1 ? "This fix passed a fresh check."
                                              : absl::StrCat("Together, these ", review.comments_size(),
                                                             " changes passed a fresh check."));
  return review;
}

}  // namespace wavegate::github
