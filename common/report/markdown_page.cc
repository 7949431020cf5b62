// GitHub makes mentions, issue links, addresses and emoji even out of escaped text, but never inside code.
// So every word that is not plainly harmless goes into a code span.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/report/page.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

// Letters and digits, with a hyphen before a letter, a point before a digit, and a sentence's punctuation.
bool IsHarmless(std::string_view word) {
  if (word.starts_with('(')) word.remove_prefix(1);
  word = word.substr(0, word.find_last_not_of(".,;:)") + 1);
  for (size_t i = 0; i < word.size(); ++i) {
    const char next = i > 0 && i + 1 < word.size() ? word[i + 1] : ' ';
    const bool joins =
        ((word[i] == '-' || word[i] == '\'') && absl::ascii_isalpha(next)) ||
        (word[i] == '.' && absl::ascii_isdigit(word[i > 0 ? i - 1 : 0]) && absl::ascii_isdigit(next));
    if (!absl::ascii_isalnum(word[i]) && !joins) return false;
  }
  return true;
}

// More backticks than any run in `text`.
std::string Fence(const std::string& text, size_t least) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');
}

std::string CodeSpan(const std::string& text) {
  const std::string fence = Fence(text, 1);
  const char* padding = fence.size() > 1 ? " " : "";
  return absl::StrCat(fence, padding, text, padding, fence);
}

std::string Inline(const Text& text) {
  const std::vector<std::string> words = absl::StrSplit(Printable(text.text), ' ', absl::SkipEmpty());
  if (text.tone == Tone::kCode && !words.empty()) return CodeSpan(absl::StrJoin(words, " "));
  std::vector<std::string> parts;
  for (auto word = words.begin(); word != words.end();) {
    const auto harmless = std::find_if(word, words.end(), IsHarmless);
    if (harmless == word) {
      parts.push_back(*word++);
    } else {
      const std::string code = absl::StrJoin(word, harmless, " ");
      const size_t end = code.find_last_not_of(",;") + 1;
      parts.push_back(CodeSpan(code.substr(0, end)) + code.substr(end));
      word = harmless;
    }
  }
  const std::string line = absl::StrJoin(parts, " ");
  return text.tone == Tone::kBad && !line.empty() ? "**" + line + "**" : line;
}

class MarkdownPage : public Page {
 public:
  explicit MarkdownPage(std::ostream& out) : out_(out) {}

  void Heading(int level, const Text& lead, const std::string& title, const Text& tail) override {
    out_ << std::string(level + 2, '#');
    for (const std::string& part : {Inline({lead.text}), Inline({title}), Inline({tail.text})}) {
      if (!part.empty()) out_ << ' ' << part;
    }
    out_ << "\n\n";
  }

  void Facts(const std::vector<Fact>& facts) override {
    for (const Fact& fact : facts) out_ << "- " << Inline({fact.label + ": " + fact.value}) << '\n';
    if (!facts.empty()) out_ << '\n';
  }

  void Table(const std::vector<Row>& rows) override {
    for (const Row& row : rows) {
      for (const Text& cell : row) out_ << "| " << absl::StrReplaceAll(Inline(cell), {{"|", "\\|"}}) << ' ';
      out_ << "|\n";
      if (&row != &rows.front()) continue;
      for (size_t i = 0; i < row.size(); ++i) out_ << "|---";
      out_ << "|\n";
    }
    out_ << '\n';
  }

  void Listing(const std::vector<Row>& rows) override { CodeBlock(rows, "text"); }
  void Diff(const std::vector<Row>& rows) override { CodeBlock(rows, "diff"); }

 private:
  void CodeBlock(const std::vector<Row>& rows, const char* language) {
    if (rows.empty()) return;
    const std::string code = absl::StrJoin(AlignColumns(rows, false), "\n");
    const std::string fence = Fence(code, 3);
    out_ << fence << language << '\n' << code << '\n' << fence << "\n\n";
  }

  std::ostream& out_;
};

}  // namespace

std::unique_ptr<Page> MakeMarkdownPage(std::ostream& out) { return std::make_unique<MarkdownPage>(out); }

}  // namespace wavegate::report
