// Small facts about text as people save it, and about text that is safe to pass on.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavegate {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

constexpr std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

// What a checkout holds in place of a large file that was not fetched, and what to say of it.
inline constexpr std::string_view kLfsPointerStart = "version https://git-lfs";
inline constexpr char kLfsPointerRefusal[] =
    "this is a Git LFS pointer, not the file itself; run 'git lfs pull'";

// With their endings.
std::vector<std::string_view> SplitLines(std::string_view text);

// Whether each character is an ASCII letter, a digit or one of `punctuation`.
bool IsPlain(std::string_view text, std::string_view punctuation);

// With an underscore for each character that is not plain.
std::string MadePlain(std::string text, std::string_view punctuation = "");

// The glob that matches `name` alone.
std::string GlobFor(const std::string& name);

}  // namespace wavegate
