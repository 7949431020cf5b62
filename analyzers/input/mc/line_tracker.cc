#include "analyzers/input/mc/line_tracker.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/text.h"

namespace wavegate::mc {
namespace {

constexpr char kMarker[] = "; @";

bool Holds(llvm::StringRef buffer, const char* at) { return at >= buffer.begin() && at <= buffer.end(); }

}  // namespace

std::string LineTracker::Mark(std::string_view text, uint32_t file) {
  // Text copied from a web page has no-break spaces.
  const std::string plain = absl::StrReplaceAll({text.data(), text.size()}, {{"\u00a0", " "}});
  llvm::StringRef rest = WithoutByteOrderMark(plain);
  std::string marked;
  marked.reserve(text.size() + text.size() / 4);
  for (uint32_t line = 1; !rest.empty(); ++line) {
    const auto [first, others] = rest.split('\n');
    marked += first.rtrim(" \t\r");
    absl::StrAppend(&marked, kMarker, file, ":", line, "\n");
    rest = others;
  }
  // The lexer looks one line ahead. A spare one keeps it inside this file until the last statement is done.
  marked += "\n";
  return marked;
}

SourcePosition LineTracker::PositionOf(llvm::StringRef marked_line) {
  const auto [file, line] = marked_line.rsplit('@').second.split(':');
  SourcePosition position;
  if (file.getAsInteger(10, position.file) || line.getAsInteger(10, position.line)) return {};
  return position;
}

llvm::StringRef LineTracker::WithoutPosition(llvm::StringRef marked_line) {
  return marked_line.rsplit(kMarker).first;
}

void LineTracker::HandleComment(llvm::SMLoc at, llvm::StringRef text) {
  MoveTo(at);
  last_comment_ = text;
}

void LineTracker::MoveTo(llvm::SMLoc at) {
  at_ = at.getPointer();
  if (buffers_seen_ < sources_.getNumBuffers()) {
    buffers_seen_ = sources_.getNumBuffers();
    const llvm::StringRef newest = sources_.getMemoryBuffer(buffers_seen_)->getBuffer();
    uint32_t call = frames_.empty() ? kNoMacroCall : macro_call();
    // LLVM closes a macro's expansion with this line, and a repeat's with ".endr".
    if (newest.ends_with(".endmacro\n")) {
      macro_calls_.push_back({.position = PositionOf(last_comment_), .caller = call});
      call = static_cast<uint32_t>(macro_calls_.size() - 1);
    }
    frames_.push_back({.buffer = newest, .macro_call = call});
  }
  while (frames_.size() > 1 && !Holds(buffer(), at_)) frames_.pop_back();
}

SourcePosition LineTracker::position() const {
  return PositionOf(llvm::StringRef(at_, buffer().end() - at_).split('\n').first);
}

}  // namespace wavegate::mc
