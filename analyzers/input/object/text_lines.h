// The little that is read from text line by line, ahead of any real parsing. Internal to object/.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/text.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace wavegate::object {

//   for (TextLines lines(text); lines.Next();) Use(lines.number(), lines.text());
class TextLines {
 public:
  explicit TextLines(std::string_view text) : rest_(WithoutByteOrderMark(text)) {}

  bool Next();
  uint32_t number() const { return number_; }
  // Without white space at either end.
  llvm::StringRef text() const { return text_; }

 private:
  llvm::StringRef rest_;
  llvm::StringRef text_;
  uint32_t number_ = 0;
};

// "loop: s_nop 0" gives "s_nop 0".
llvm::StringRef WithoutLabel(llvm::StringRef line);

// Whether the first word has the prefix of a family of AMD GPU instructions.
bool StartsWithMnemonic(llvm::StringRef text);

// The line with which objdump opens each file.
inline bool IsListingBanner(llvm::StringRef line) { return line.contains("file format elf64-"); }

// An instruction as objdump prints it: "s_branch 3  // 000000001A04: BF820003 <k+0x14>".
struct ListingLine {
  llvm::StringRef text;
  uint64_t address = 0;
  llvm::SmallVector<uint32_t, 4> words;  // At least one.
};

std::optional<ListingLine> ParseListingLine(llvm::StringRef line);

}  // namespace wavegate::object
