#include "common/formats/shape_list.h"

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/formats/shape.h"

namespace wavegate::formats {
namespace {

struct Line {
  int number;
  std::string text;
  bool quote_is_open = false;
};

// A failed formula must not pass for a comment, which would drop its row.
bool StartsWithCellError(std::string_view text) {
  constexpr auto kErrors =
      std::to_array<std::string_view>({"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"});
  return std::ranges::any_of(kErrors, [&](std::string_view error) { return text.starts_with(error); });
}

// Appends `text` up to its comment.
void AppendUncommented(const std::string& text, Line& line) {
  char previous = ' ';
  for (size_t i = 0; i < text.size(); ++i) {
    // Straight after a separator, it is a cell such as "#1" or part of an address.
    const bool starts_comment = (text[i] == '#' || text.compare(i, 2, "//") == 0) &&
                                !absl::StrContains(",;:", previous) &&
                                !StartsWithCellError(std::string_view(text).substr(i));
    if (starts_comment && !line.quote_is_open) return;
    if (text[i] == '"' && (line.quote_is_open || absl::StrContains(",;\t \"=", previous))) {
      line.quote_is_open = !line.quote_is_open;
    }
    line.text += previous = text[i];
  }
}

// A header may pass for a comment: "#,M,N,K" has a column of row numbers, and "# M N batch K" gives the
// order.
std::string UncoverHeader(const std::string& text) {
  if (!text.starts_with('#')) return text;
  std::string rest = text.substr(1);
  if (!rest.empty() && absl::StrContains(",;", rest[0])) return rest;
  const std::vector<std::string> words = absl::StrSplit(rest, absl::ByAnyChar(" \t,;"), absl::SkipEmpty());
  const auto names_size = [](const std::string& word) { return SizeNamed(word).has_value(); };
  return words.size() >= 3 && std::ranges::all_of(words, names_size) ? rest : text;
}

// As "shapes:" does in YAML, or "SHAPES = [" in Python.
bool OpensList(const std::string& text) {
  absl::string_view name = absl::StripAsciiWhitespace(text);
  if (IsToolLine(text) || !(absl::ConsumeSuffix(&name, ":") || absl::ConsumeSuffix(&name, " = [")))
    return false;
  return std::ranges::all_of(name, [](char c) { return absl::ascii_isalpha(c) || c == '_'; });
}

// Whether a cell reads "Total", as the one that heads a row of sums does.
bool IsTotalRow(const std::string& text) {
  const std::vector<std::string> cells =
      absl::StrSplit(absl::AsciiStrToLower(text), absl::ByAnyChar(",;|\t"));
  return !IsToolLine(text) && std::ranges::any_of(cells, [](const std::string& cell) {
    const std::vector<std::string> words = absl::StrSplit(cell, absl::ByAnyChar(" \"*:"), absl::SkipEmpty());
    const size_t first = !words.empty() && words[0] == "grand" ? 1 : 0;
    const bool is_label =
        first + 1 == words.size() || (first + 1 < words.size() && !absl::ascii_isalpha(words[first + 1][0]));
    return is_label && (words[first] == "total" || words[first] == "totals" || words[first] == "subtotal");
  });
}

// Leaves out comments and empty rows. A backslash or a spreadsheet's open quote continues a line.
std::vector<Line> SplitLines(const std::string& text) {
  const std::vector<std::string> physical =
      absl::StrSplit(absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}}), '\n');
  std::vector<Line> lines;
  bool continues = false;
  for (size_t i = 0; i < physical.size(); ++i) {
    if (!continues) lines.push_back({static_cast<int>(i + 1), ""});
    Line& line = lines.back();
    AppendUncommented(UncoverHeader(physical[i]), line);
    continues = line.quote_is_open || line.text.ends_with('\\');
    if (line.text.ends_with('\\')) line.text.back() = ' ';
  }
  std::erase_if(lines, [](const Line& line) {
    return line.text.find_first_not_of(" \t,;|\"-[]`") == std::string::npos || OpensList(line.text);
  });
  return lines;
}

class Table {
 public:
  // A header has columns for M, N and K, or one for the whole shape.
  static std::optional<Table> FromHeader(const std::string& line) {
    for (const char* separator : {",", ";", "\t", "|", " "}) {
      Table table(separator);
      const std::vector<std::string> cells = table.Cells(line);
      for (size_t i = 0; i < cells.size(); ++i) {
        if (const std::optional<size_t> size = SizeNamed(cells[i])) table.NoteColumn(*size, i, cells[i]);
        if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(cells[i]), "shape")) table.shape_column_ = i;
      }
      table.width_ = cells.size();
      const bool has_sizes = table.columns_[0] && table.columns_[1] && table.columns_[2];
      if (has_sizes) table.shape_column_.reset();
      if (has_sizes || (table.shape_column_ && table.separator_ != " ")) return table;
    }
    return std::nullopt;
  }

  // Each heading names one of a launch file's sizes, such as "seq,heads".
  static std::optional<Table> FromNames(const std::string& line) {
    for (const char* separator : {",", ";", "\t", "|"}) {
      Table table(separator);
      for (const std::string& cell : table.Cells(line))
        table.names_.emplace_back(absl::StripAsciiWhitespace(cell));
      std::vector<std::string> names = table.names_;
      std::erase(names, "");
      const auto is_free = [](const std::string& name) { return !SizeNamed(name); };
      table.width_ = table.names_.size();
      if (names.size() > 1 && std::ranges::all_of(names, IsSizeName) && std::ranges::any_of(names, is_free))
        return table;
    }
    return std::nullopt;
  }

  absl::StatusOr<v1::Shape> ParseRow(const std::string& line) const {
    if (!repeated_.empty())
      return absl::InvalidArgumentError("the header has a second column for " + repeated_);
    // Such a line gives its own order.
    absl::StatusOr<v1::Shape> whole = ParseShape(line);
    if ((whole.ok() && line.find_first_of("xX×=") != std::string::npos) || width_ == 1) return whole;
    const std::vector<std::string> cells = Cells(line);
    const auto is_filled = [](const std::string& text) { return !absl::StripAsciiWhitespace(text).empty(); };
    if (std::any_of(cells.begin() + std::min(width_, cells.size()), cells.end(), is_filled)) {
      return absl::InvalidArgumentError("it has more cells than the header");
    }
    const auto cell = [&](std::optional<size_t> column) {
      return column && *column < cells.size() ? cells[*column] : "";
    };
    if (!names_.empty()) return ParseNamedRow(cells);
    if (shape_column_)
      return ParseShape(cell(shape_column_) + (is_filled(cell(columns_[3])) ? "x" + cell(columns_[3]) : ""));
    return MakeShape({cell(columns_[0]), cell(columns_[1]), cell(columns_[2]), cell(columns_[3])});
  }

 private:
  explicit Table(const char* separator) : separator_(separator) {}

  // An empty cell leaves a size to its default.
  absl::StatusOr<v1::Shape> ParseNamedRow(const std::vector<std::string>& cells) const {
    std::vector<std::string> words;
    for (size_t i = 0; i < std::min(cells.size(), names_.size()); ++i) {
      if (!names_[i].empty() && !absl::StripAsciiWhitespace(cells[i]).empty())
        words.insert(words.end(), {names_[i], cells[i]});
    }
    if (words.empty()) return absl::InvalidArgumentError("it gives no size");
    return MakeNamedShape(words);
  }

  void NoteColumn(size_t size, size_t column, const std::string& heading) {
    if (columns_[size]) repeated_ = heading;
    columns_[size] = column;
  }

  std::vector<std::string> Cells(const std::string& line) const {
    const boost::tokenizer cells(line, boost::escaped_list_separator<char>("", separator_, "\""));
    std::vector<std::string> result(cells.begin(), cells.end());
    if (separator_ == " ") std::erase(result, "");
    return result;
  }

  std::string separator_;
  std::array<std::optional<size_t>, 4> columns_;
  std::optional<size_t> shape_column_;
  std::vector<std::string> names_;
  std::string repeated_;
  size_t width_ = 0;
};

// hipblaslt-bench heads each row of its results with "[0]:transA,...", among lines of other kinds.
bool IsResultHeader(const std::string& text) {
  return text.starts_with('[') && absl::StrContains(text, "]:") && Table::FromHeader(text);
}

// Those headers, each with its row, and the commands among them, which may have crashed before any result.
std::vector<Line> BenchmarkLines(const std::vector<Line>& lines) {
  std::vector<Line> kept;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (IsToolLine(lines[i].text) || IsResultHeader(lines[i].text) ||
        (i > 0 && IsResultHeader(lines[i - 1].text)))
      kept.push_back(lines[i]);
  }
  return kept;
}

// Removes the header and any titles above it.
std::optional<Table> TakeHeaderOfNames(std::vector<Line>& lines) {
  const auto is_data = [](const Line& line) {
    const size_t start = line.text.find_first_not_of(" \t,;|\"");
    return absl::ascii_isdigit(line.text[start]) || ParseShape(line.text).ok();
  };
  for (auto line = lines.begin(); line != lines.end() && !is_data(*line); ++line) {
    std::optional<Table> table = Table::FromNames(line->text);
    if (!table) continue;
    lines.erase(lines.begin(), line + 1);
    return table;
  }
  return std::nullopt;
}

bool StartsWithDigit(const std::string& text) {
  return absl::ascii_isdigit(text[text.find_first_not_of(" \t")]);
}

}  // namespace

absl::StatusOr<std::vector<v1::Shape>> ParseShapeList(const std::string& file_name, const std::string& text) {
  std::vector<Line> lines = SplitLines(text);
  const bool has_results = std::ranges::any_of(lines, IsResultHeader, &Line::text);
  if (has_results) lines = BenchmarkLines(lines);
  const bool from_tool = !has_results && std::ranges::any_of(lines, IsToolLine, &Line::text);
  const auto starts_table = [](const std::string& line) {
    return !IsToolLine(line) && !ParseShape(line).ok() && Table::FromHeader(line);
  };
  const bool has_table = !from_tool && std::ranges::any_of(lines, starts_table, &Line::text);

  std::vector<v1::Shape> shapes;
  std::optional<Table> table;
  if (!has_table && !from_tool) table = TakeHeaderOfNames(lines);
  for (const Line& line : lines) {
    if (line.quote_is_open) {
      return absl::InvalidArgumentError(
          absl::StrFormat("%s:%d: a quote is never closed", file_name, line.number));
    }
    if (has_table && starts_table(line.text)) {
      table = Table::FromHeader(line.text);
      continue;
    }
    if (IsTotalRow(line.text)) continue;
    const bool is_row = table && !IsToolLine(line.text);
    const absl::StatusOr<v1::Shape> shape = is_row ? table->ParseRow(line.text) : ParseShape(line.text);
    const bool is_title = has_table && !table && !has_results;
    const bool is_other_setting = from_tool && !IsToolLine(line.text) && !StartsWithDigit(line.text);
    if (is_other_setting || (is_title && (!shape.ok() || !shape->sizes().empty()))) continue;
    if (!shape.ok()) {
      return absl::InvalidArgumentError(absl::StrFormat("%s:%d: '%.80s' is not a shape: %s", file_name,
                                                        line.number, line.text, shape.status().message()));
    }
    shapes.push_back(*shape);
  }
  if (shapes.empty()) return absl::InvalidArgumentError(file_name + ": it lists no shape");
  return shapes;
}

}  // namespace wavegate::formats
