// Questions about a mnemonic's text. Internal to isa/: everything else asks the Operation.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "analyzers/isa/words.h"

namespace wavegate::isa {

struct Mnemonic {
  using Parts = std::initializer_list<std::string_view>;

  // Each holds if it does for any of `parts`.
  bool Starts(Parts parts) const {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.starts_with(part); });
  }
  bool Ends(Parts parts) const {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.ends_with(part); });
  }
  bool Contains(Parts parts) const {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
  }

  // What lies between the underscores.
  isa::Words Words() const {
    isa::Words words;
    for (size_t start = 0; start <= text.size(); start += words.back().size() + 1) {
      words.push_back(text.substr(start, text.find('_', start) - start));
    }
    return words;
  }

  std::string_view text;
};

}  // namespace wavegate::isa
