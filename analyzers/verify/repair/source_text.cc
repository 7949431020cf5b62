#include "analyzers/verify/repair/source_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "analyzers/verify/repair/barriers.h"
#include "common/base/text.h"

namespace wavegate::repair {
namespace {

// A line is these in order.
struct Parts {
  std::string_view mark;
  std::string_view lead;  // Blanks, labels and block comments.
  std::string_view statement;
  std::string_view comment;
  std::string_view ending;

  bool HasLabel() const { return lead.find_first_not_of(" \t") != std::string_view::npos; }
};

std::string_view Take(std::string_view& text, size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

size_t LeadLength(std::string_view text) {
  // The line may start within a block comment.
  const size_t first_close = text.find("*/");
  const bool starts_in_comment = first_close < std::min({text.find("/*"), text.find("//"), text.find(';')});
  for (size_t at = starts_in_comment ? first_close + 2 : 0;;) {
    at = std::min(text.find_first_not_of(" \t", at), text.size());
    const size_t stop = text.find_first_of(" \t:;/", at);
    if (stop != std::string_view::npos && text[stop] == ':') {
      at = stop + 1;
    } else if (const size_t close = text.find("*/", at);
               text.substr(at).starts_with("/*") && close != std::string_view::npos) {
      at = close + 2;
    } else {
      return at;
    }
  }
}

Parts Split(std::string_view line) {
  Parts parts;
  std::string_view body = Take(line, line.find_last_not_of("\r\n") + 1);
  parts.ending = line;
  parts.mark = Take(body, body.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  parts.lead = Take(body, LeadLength(body));
  const std::string_view code = body.substr(0, std::min({body.find(';'), body.find("//"), body.find("/*")}));
  parts.statement = Take(body, code.find_last_not_of(" \t") + 1);
  parts.comment = body;
  return parts;
}

void AppendLines(const std::string& text, std::vector<std::string>& lines) {
  for (const auto line : absl::StrSplit(text, '\n', absl::SkipEmpty())) lines.emplace_back(line);
}

std::vector<std::string> Insertions(const LineChange& change, const isa::Target& target) {
  std::vector<std::string> lines;
  AppendLines(isa::WaitText(target, change.inserted), lines);
  if (!lines.empty()) lines.front() += change.comment;
  for (const std::string& delay : change.delays) AppendLines(delay, lines);
  if (change.barrier) AppendLines(BarrierText(target), lines);
  return lines;
}

}  // namespace

SourceText::SourceText(const object::InputFile& file, std::span<const object::InputFile> siblings) {
  lines_[""] = SplitLines(file.bytes);
  for (const object::InputFile& sibling : siblings) lines_.emplace(sibling.name, SplitLines(sibling.bytes));
}

std::string_view SourceText::Line(const Site& site) const {
  const auto file = lines_.find(site.file);
  return file == lines_.end() || site.line - 1 >= file->second.size() ? "" : file->second[site.line - 1];
}

bool SourceText::IsPlainWait(const Site& site) const {
  const Parts parts = Split(Line(site));
  const std::string statement = absl::AsciiStrToLower(std::string(parts.statement));
  const std::vector<std::string> words =
      absl::StrSplit(statement, absl::ByAnyChar(" \t(),&"), absl::SkipEmpty());
  const auto is_plain = [](const std::string& word) {
    const bool is_counter = word == "vmcnt" || word == "lgkmcnt" || word == "expcnt";
    return is_counter || word == "null" ||
           (absl::ascii_isdigit(word[0]) && std::ranges::all_of(word, absl::ascii_isalnum));
  };
  return statement.starts_with("s_wait") && std::all_of(words.begin() + 1, words.end(), is_plain) &&
         parts.comment.find("/*") == std::string_view::npos;
}

std::string SourceText::CommentOn(const Site& site) const { return std::string(Split(Line(site)).comment); }

std::string SourceText::Rewrite(const Site& site, const LineChange& change, const isa::Target& target) const {
  const Parts parts = Split(Line(site));
  std::vector<std::string> statements = Insertions(change, target);
  const bool stays = !change.replacement || change.replacement->Any();
  if (change.replacement) {
    AppendLines(isa::WaitText(target, *change.replacement), statements);
  } else {
    statements.emplace_back(parts.statement);
  }
  if (stays) statements.back() += parts.comment;
  if (statements.empty() && !parts.HasLabel()) return std::string(parts.mark);

  std::string indent(parts.lead);
  std::ranges::replace_if(indent, [](char c) { return c != '\t'; }, ' ');
  // The last line of a file may have no ending of its own.
  const std::string_view ending = Split(Line({site.file, 1})).ending;
  const std::string separator = std::string(!parts.ending.empty() ? parts.ending
                                            : ending.empty()      ? "\n"
                                                                  : ending) +
                                indent;
  return std::string(parts.mark)
      .append(parts.lead)
      .append(absl::StrJoin(statements, separator))
      .append(parts.ending);
}

std::map<std::string, EditedFile> SourceText::Apply(const Changes& changes, const isa::Target& target) const {
  std::map<std::string, EditedFile> files;
  for (const auto& [name, lines] : lines_) {
    auto next = changes.lower_bound({name, 0});
    if (next == changes.end() || next->first.file != name) continue;
    EditedFile& file = files[name];
    for (uint32_t line = 1; line <= lines.size(); ++line) {
      if (next == changes.end() || next->first.line != line || next->first.file != name) {
        file.text += lines[line - 1];
        file.origins.push_back({line, false});
        continue;
      }
      const std::string text = Rewrite(next->first, next->second, target);
      const size_t inserted = Insertions(next->second, target).size();
      const size_t count = text == kByteOrderMark ? 0 : SplitLines(text).size();
      for (size_t i = 0; i < count; ++i) file.origins.push_back({line, i < inserted});
      file.text += text;
      ++next;
    }
  }
  return files;
}

}  // namespace wavegate::repair
