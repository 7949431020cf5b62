// Generated kernels' names are lists of tokens, such as "Cijk_Ailk_MT128x64x32_GSU1_WG32_4_1".
#pragma once

#include <span>
#include <string>
#include <vector>

namespace wavegate {

// Split at underscores. A number that stands alone stays with the token before it, as in "WG32_4_1". Of a
// mangled name, only the function's own identifier counts.
std::vector<std::string> NameTokens(const std::string& name);

// Such as "MT128x64x32" or "192x256".
bool IsTileToken(const std::string& token);

// Globs that together match all the names: one for each first token, with the tokens that those names share.
// The one for the most names comes first.
std::vector<std::string> FoldNames(std::span<const std::string> names);

// Shortens long names to globs, which keep the tile and then the tokens that tell them apart.
class NameFolder {
 public:
  explicit NameFolder(std::span<const std::string> names);

  std::string operator()(const std::string& name) const;

 private:
  // The tokens of every long name, sorted.
  std::vector<std::string> common_;
};

}  // namespace wavegate
