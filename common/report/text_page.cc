#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "common/report/page.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

// A longer cell pushes its own row out and leaves the others alone.
constexpr size_t kWidestColumn = 72;

std::string Paint(const Text& text, bool color) {
  std::string plain = Printable(text.text);
  if (!color || text.tone == Tone::kPlain || text.tone == Tone::kCode || plain.empty()) return plain;
  const char* code = text.tone == Tone::kFaint      ? "\033[2m"
                     : text.tone == Tone::kGood     ? "\033[1;32m"
                     : text.tone == Tone::kDoubtful ? "\033[1;33m"
                                                    : "\033[1;31m";
  return code + plain + "\033[0m";
}

class TextPage : public Page {
 public:
  TextPage(std::ostream& out, bool color) : out_(out), color_(color) {}

  void Heading(int level, const Text& lead, const std::string& title, const Text& tail) override {
    std::vector<std::string> parts = {Paint(lead, color_), Printable(title), Paint(tail, color_)};
    std::erase(parts, "");
    if (started_) out_ << '\n';
    started_ = true;
    // A finding starts its line, where editors look for FILE:LINE.
    out_ << (level == 1 ? "== " : level == 2 ? "-- " : "") << absl::StrJoin(parts, " ") << '\n';
  }

  void Facts(const std::vector<Fact>& facts) override {
    std::vector<Row> rows;
    rows.reserve(facts.size());
    for (const Fact& fact : facts) rows.push_back({{fact.label + ":", Tone::kFaint}, {fact.value}});
    Listing(rows);
  }

  void Table(const std::vector<Row>& rows) override {
    out_ << '\n';
    Listing(rows);
  }

  void Listing(const std::vector<Row>& rows) override {
    for (const std::string& line : AlignColumns(rows, color_)) out_ << "   " << line << '\n';
  }

  void Diff(const std::vector<Row>& rows) override { Table(rows); }

 private:
  std::ostream& out_;
  bool color_;
  bool started_ = false;
};

}  // namespace

std::vector<std::string> AlignColumns(const std::vector<Row>& rows, bool color) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(Printable(row[i].text).size(), kWidestColumn));
    }
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      line += Paint(row[i], color);
      line.append(widths[i] - std::min(Printable(row[i].text).size(), widths[i]) + 2, ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
  }
  return lines;
}

std::unique_ptr<Page> MakeTextPage(std::ostream& out, bool color) {
  return std::make_unique<TextPage>(out, color);
}

}  // namespace wavegate::report
