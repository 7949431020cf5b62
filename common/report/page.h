// The blocks that a report for people is made of. Any string may hold users' text: each kind of page does
// its own escaping, so that the code that lays out the report does none.
#pragma once

#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

namespace wavegate::report {

enum class Tone : uint8_t { kPlain, kFaint, kGood, kDoubtful, kBad, kCode };

struct Text {
  std::string text;
  Tone tone = Tone::kPlain;
};

inline Text Code(std::string text) { return {std::move(text), Tone::kCode}; }

struct Fact {
  std::string label;
  std::string value;
};

using Row = std::vector<Text>;

class Page {
 public:
  virtual ~Page() = default;

  // Level 0 is the whole run, 1 a file, 2 a kernel and 3 a finding. `title` comes between the two others.
  virtual void Heading(int level, const Text& lead, const std::string& title, const Text& tail) = 0;
  virtual void Facts(const std::vector<Fact>& facts) = 0;
  // The first row names the columns.
  virtual void Table(const std::vector<Row>& rows) = 0;
  // Rows of code, in aligned columns.
  virtual void Listing(const std::vector<Row>& rows) = 0;
  // The same, where the first cell of a changed row starts with + or -.
  virtual void Diff(const std::vector<Row>& rows) = 0;
};

std::unique_ptr<Page> MakeTextPage(std::ostream& out, bool color);
std::unique_ptr<Page> MakeMarkdownPage(std::ostream& out);

// Printable lines with the cells padded into columns, and coloured for a terminal if asked.
std::vector<std::string> AlignColumns(const std::vector<Row>& rows, bool color);

}  // namespace wavegate::report
