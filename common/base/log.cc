#include "common/base/log.h"

#include <cstdio>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace wavegate {
namespace {

// Values come from users, so none may start a line or a field of its own.
std::string Quote(const std::string& value) {
  std::string escaped = absl::Utf8SafeCEscape(value);
  const bool plain = !value.empty() && escaped.find_first_of(" =\\") == std::string::npos;
  return plain ? escaped : absl::StrCat("\"", escaped, "\"");
}

}  // namespace

void Log(const char* event, std::initializer_list<LogField> fields) {
  std::string line = absl::StrCat(
      "time=", absl::FormatTime("%FT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()), " event=", Quote(event));
  for (const LogField& field : fields) absl::StrAppend(&line, " ", field.key, "=", Quote(field.value));
  line += '\n';
  std::fputs(line.c_str(), stderr);
}

}  // namespace wavegate
