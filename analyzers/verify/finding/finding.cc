#include "analyzers/verify/finding/finding.h"

#include <utility>

namespace wavegate::finding {

void Merge(Finding& kept, Finding other) {
  if (other.severity > kept.severity) std::swap(kept, other);
  if (kept.wait_before == other.wait_before) kept.required_wait.Require(other.required_wait);
  if (!kept.occurrence) kept.occurrence = other.occurrence;
}

}  // namespace wavegate::finding
