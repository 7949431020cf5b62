#include "analyzers/input/object/text_lines.h"

#include <algorithm>
#include <array>

#include "llvm/ADT/StringExtras.h"

namespace wavegate::object {
namespace {

using llvm::StringRef;

constexpr size_t kAddressDigits = 12;
constexpr size_t kWordDigits = 8;
constexpr size_t kMaxWords = 5;

bool IsNameCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

}  // namespace

bool TextLines::Next() {
  if (rest_.empty()) return false;
  std::tie(text_, rest_) = rest_.split('\n');
  text_ = text_.trim();
  ++number_;
  return true;
}

StringRef WithoutLabel(StringRef line) {
  StringRef rest = line.drop_while(IsNameCharacter);
  return rest.consume_front(":") ? rest.ltrim() : line;
}

bool StartsWithMnemonic(StringRef text) {
  constexpr auto kPrefixes = std::to_array<StringRef>({"s_", "v_", "ds_", "buffer_", "tbuffer_", "global_",
                                                       "flat_", "scratch_", "image_", "matrix_", "tensor_"});
  const StringRef rest = text.drop_while(IsNameCharacter);
  // An assignment or a call is another language's.
  if ((!rest.empty() && !llvm::isSpace(rest.front())) || rest.ltrim().starts_with("=")) return false;
  return std::ranges::any_of(kPrefixes,
                             [&](StringRef prefix) { return text.starts_with_insensitive(prefix); });
}

std::optional<ListingLine> ParseListingLine(StringRef line) {
  const auto [text, comment] = line.split("//");
  auto [address, rest] = comment.ltrim().split(':');
  ListingLine parsed{.text = text.trim()};
  if (parsed.text.empty() || address.size() < kAddressDigits || address.getAsInteger(16, parsed.address)) {
    return std::nullopt;
  }
  while (parsed.words.size() < kMaxWords) {
    const StringRef digits = rest.ltrim().take_while(llvm::isHexDigit);
    uint32_t word = 0;
    if (digits.size() != kWordDigits || digits.getAsInteger(16, word)) break;
    parsed.words.push_back(word);
    rest = rest.ltrim().drop_front(kWordDigits);
  }
  if (parsed.words.empty()) return std::nullopt;
  return parsed;
}

}  // namespace wavegate::object
