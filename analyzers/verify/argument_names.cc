#include "analyzers/verify/argument_names.h"

#include <vector>

#include "absl/strings/str_cat.h"

namespace wavegate::verify {

std::map<uint32_t, std::string> NameArguments(const object::Kernel& kernel) {
  const std::map<std::string, std::vector<std::string>> sizes = {
      {"SizesFree", {"M", "N", "batch"}}, {"SizesFree0", {"M"}}, {"SizesFree1", {"N"}},
      {"SizesFree2", {"batch"}},          {"SizesSum", {"K"}},   {"SizesSum0", {"K"}}};
  std::map<uint32_t, std::string> names;
  for (const object::Argument& argument : kernel.arguments) {
    if (argument.value_kind != "by_value") continue;
    if (const auto known = sizes.find(argument.name); known != sizes.end()) {
      for (uint32_t i = 0; i < known->second.size() && 4 * i < argument.size; ++i)
        names[argument.offset + (4 * i)] = known->second[i];
    } else if (argument.size == sizeof(uint32_t)) {
      names[argument.offset] =
          argument.name.empty() ? absl::StrCat("the argument at offset ", argument.offset) : argument.name;
    }
  }
  return names;
}

}  // namespace wavegate::verify
