// Edits assembly source a line at a time, and leaves every other byte as it is.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzers/input/object/code_object.h"
#include "analyzers/isa/counters.h"

namespace wavegate::repair {

// A line of the source as the user wrote it.
struct Site {
  std::string file;  // Empty for the input itself.
  uint32_t line = 0;
  auto operator<=>(const Site&) const = default;
};

struct LineChange {
  // These go ahead of the line's statement, and after its label.
  isa::Wait inserted;
  std::vector<std::string> delays;
  bool barrier = false;
  // Of a wait that has moved here.
  std::string comment;
  // For a line that is a wait: what it becomes. If that waits for nothing, the statement goes.
  std::optional<isa::Wait> replacement;

  bool operator==(const LineChange&) const = default;
};

using Changes = std::map<Site, LineChange>;

struct EditedFile {
  std::string text;
  struct Origin {
    uint32_t line;
    bool is_inserted;
  };
  // By line, from 0.
  std::vector<Origin> origins;
};

class SourceText {
 public:
  // The files' bytes must outlive it.
  SourceText(const object::InputFile& file, std::span<const object::InputFile> siblings);

  // Whether the line is a wait whose counts are plain numbers, so that rewriting it loses nothing.
  bool IsPlainWait(const Site& site) const;
  // From the blanks that lead up to it.
  std::string CommentOn(const Site& site) const;

  // What takes the place of the line and its ending.
  std::string Rewrite(const Site& site, const LineChange& change, const isa::Target& target) const;
  // The files that have changes, by name.
  std::map<std::string, EditedFile> Apply(const Changes& changes, const isa::Target& target) const;

 private:
  std::string_view Line(const Site& site) const;

  std::map<std::string, std::vector<std::string_view>> lines_;  // With their endings.
};

}  // namespace wavegate::repair
