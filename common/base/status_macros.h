// Early returns from functions that return absl::Status or absl::StatusOr.
//
//   WAVEGATE_RETURN_IF_ERROR(Validate(request));
//   WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, jobs.Get(id));
#pragma once

#include <utility>

#include "absl/status/statusor.h"

#define WAVEGATE_RETURN_IF_ERROR(expression)                          \
  do {                                                                \
    if (absl::Status early = (expression); !early.ok()) return early; \
  } while (false)

#define WAVEGATE_ASSIGN_OR_RETURN(target, ...) \
  WAVEGATE_ASSIGN_VIA(WAVEGATE_NUMBERED(result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define WAVEGATE_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                   \
  if (!result.ok()) return result.status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define WAVEGATE_NUMBERED(name, number) WAVEGATE_JOINED(name, number)
#define WAVEGATE_JOINED(name, number) name##number
