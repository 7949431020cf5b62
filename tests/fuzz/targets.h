// Each target feeds untrusted bytes to one of our parsers. A refusal is fine; a crash, a hang or a
// sanitizer's report is a fault.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace wavegate::fuzz {

using Target = void (*)(std::string_view bytes);

// By name. tests/fuzz/run has seeds for each, and regressions/NAME/ holds the inputs that once broke it.
inline std::map<std::string, Target, std::less<>>& Targets() {
  static std::map<std::string, Target, std::less<>> targets;
  return targets;
}

// At namespace scope, so that a file that is built only with the service can add its own.
struct Registration {
  Registration(const char* name, Target target) { Targets()[name] = target; }
};

}  // namespace wavegate::fuzz
