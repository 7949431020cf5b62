// The log of a server or a worker: one logfmt line per event, on standard error. Thread-safe.
//
//   Log("job created", {{"job", job.id()}, {"files", 3}});
//   time=2026-01-02T03:04:05.678Z event="job created" job=6f1c files=3
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <utility>

#include "absl/status/status.h"

namespace wavegate {

struct LogField {
  LogField(const char* name, std::string text) : key(name), value(std::move(text)) {}
  LogField(const char* name, std::integral auto number) : key(name), value(std::to_string(number)) {}
  LogField(const char* name, const absl::Status& status) : key(name), value(status.message()) {}

  const char* key;
  std::string value;
};

void Log(const char* event, std::initializer_list<LogField> fields = {});

}  // namespace wavegate
