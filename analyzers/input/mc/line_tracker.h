// Follows LLVM's assembly parser through includes, macros and repeats. Internal to mc/.
//
// LLVM expands a macro into a new buffer that has no link to the macro's body, and it keeps its call stack
// private. So every line is given a trailing comment that holds its own position. Expansion copies the
// comment, and the lexer reports each one that it passes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzers/input/mc/assembler.h"
#include "llvm/MC/MCParser/AsmLexer.h"
#include "llvm/Support/SourceMgr.h"

namespace wavegate::mc {

class LineTracker : public llvm::AsmCommentConsumer {
 public:
  // `text` with a position on each line, and without byte order mark or carriage returns.
  static std::string Mark(std::string_view text, uint32_t file);
  // The position that ends `marked_line`; its line is 0 if there is none.
  static SourcePosition PositionOf(llvm::StringRef marked_line);
  static llvm::StringRef WithoutPosition(llvm::StringRef marked_line);

  LineTracker(const llvm::SourceMgr& sources, std::vector<MacroCall>& macro_calls)
      : sources_(sources), macro_calls_(macro_calls) {}

  void HandleComment(llvm::SMLoc at, llvm::StringRef text) override;

  // Tells the tracker that the parser has reached `at`, which the accessors below then describe.
  void MoveTo(llvm::SMLoc at);
  SourcePosition position() const;
  uint32_t macro_call() const { return frames_.back().macro_call; }
  llvm::StringRef buffer() const { return frames_.back().buffer; }
  size_t depth() const { return frames_.size(); }

 private:
  struct Frame {
    llvm::StringRef buffer;
    uint32_t macro_call;
  };

  const llvm::SourceMgr& sources_;
  std::vector<MacroCall>& macro_calls_;
  std::vector<Frame> frames_;
  unsigned buffers_seen_ = 0;
  const char* at_ = nullptr;
  llvm::StringRef last_comment_;
};

}  // namespace wavegate::mc
