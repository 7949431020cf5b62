#pragma once

#include <string>

namespace wavegate {

// A branch as a report shows it, with the address that it leads to in place of its last operand, the
// distance: "s_branch -> 0x164".
inline std::string BranchText(const std::string& text, const std::string& target) {
  return text.substr(0, text.rfind(' ')) + " -> " + target;
}

}  // namespace wavegate
