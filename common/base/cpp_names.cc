#include "common/base/cpp_names.h"

#include <fnmatch.h>

#include <algorithm>
#include <initializer_list>

namespace wavegate {
namespace {

// The last `wanted` that stands in no brackets. An opening bracket is outside its own pair.
size_t LastOutside(std::string_view text, char wanted) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')' || text[at] == '>') ++depth;
    if (text[at] == '(' || text[at] == '<') --depth;
    if (depth <= 0 && text[at] == wanted) return at;
  }
  return std::string_view::npos;
}

std::string WithoutTemplateArguments(const std::string& name) {
  return name.ends_with('>') ? name.substr(0, LastOutside(name, '<')) : name;
}

bool HasAny(std::string_view file, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return file.find(part) != std::string_view::npos; });
}

}  // namespace

std::string FunctionName(const std::string& demangled, size_t most_bytes) {
  std::string name = demangled.substr(0, LastOutside(demangled, '('));
  name.erase(0, LastOutside(name, ' ') + 1);
  return name.size() > most_bytes && name.ends_with('>') ? WithoutTemplateArguments(name) + "<...>" : name;
}

bool MatchesKernel(const std::string& glob, const std::string& name, const std::string& demangled) {
  const auto matches = [&](const std::string& text) { return fnmatch(glob.c_str(), text.c_str(), 0) == 0; };
  if (matches(name) || demangled.empty()) return matches(name);
  const std::string function = FunctionName(demangled);
  const std::string bare = WithoutTemplateArguments(function);
  const size_t own = LastOutside(bare, ':') + 1;
  return matches(demangled) || matches(function) || matches(bare) || matches(function.substr(own)) ||
         matches(bare.substr(own));
}

bool IsCppSource(std::string_view file) {
  const std::initializer_list<std::string_view> extensions = {".hip", ".cu", ".cuh", ".cpp", ".cc",
                                                              ".cxx", ".h",  ".hpp", ".hh"};
  return std::ranges::any_of(extensions,
                             [&](std::string_view extension) { return file.ends_with(extension); });
}

bool IsCompiledSource(std::string_view file) { return IsCppSource(file) || file.ends_with(".py"); }

int Ownership(std::string_view file) {
  if (HasAny(file, {"include/hip/", "include/c++/", "lib/clang/", "triton/language/", "/_ctypes/"})) return 0;
  return HasAny(file, {"usr/include/", "opt/rocm", "rocm/include/", "-packages/"}) ? 1 : 2;
}

}  // namespace wavegate
