#include "analyzers/isa/registers.h"

#include <string_view>

#include "absl/strings/str_format.h"

namespace wavegate::isa {
namespace {

std::string Numbered(const char* prefix, int first, int count) {
  if (count == 1) return absl::StrFormat("%s%d", prefix, first);
  return absl::StrFormat("%s[%d:%d]", prefix, first, first + count - 1);
}

std::string Pair(const std::string& name, Register base, RegisterRange range) {
  if (range.count > 1) return name;
  return name + (range.first == base ? "_lo" : "_hi");
}

}  // namespace

std::string RegisterName(RegisterRange range) {
  if (range.first >= kVgpr0) return Numbered("v", range.first - kVgpr0, range.count);
  if (range.first >= kAgpr0) return Numbered("a", range.first - kAgpr0, range.count);
  if (range.first >= kScc) return "scc";
  if (range.first >= kExec) return Pair("exec", kExec, range);
  if (range.first >= kM0) return "m0";
  if (range.first >= kTtmp0) return Numbered("ttmp", range.first - kTtmp0, range.count);
  if (range.first >= kVcc) return Pair("vcc", kVcc, range);
  return Numbered("s", range.first, range.count);
}

}  // namespace wavegate::isa
