// The reference results of attention and of a mixture of experts, in double precision.
#pragma once

#include "absl/status/status.h"
#include "analyzers/launch/plan/plan.h"
#include "analyzers/launch/reference/expected.h"
#include "analyzers/launch/reference/inputs.h"

namespace wavegate::launch {

// Each adds the layer's outputs to `expected`. InvalidArgument if an operand cannot be evaluated, and
// ResourceExhausted if the layer is too large.
absl::Status AddReference(const Attention& layer, const Plan& plan, const Contents& contents,
                          Expectations& expected);
absl::Status AddReference(const Experts& layer, const Plan& plan, const Contents& contents,
                          Expectations& expected);
// For a plan with no layer.
inline absl::Status AddReference(std::monostate, const Plan&, const Contents&, Expectations&) {
  return absl::OkStatus();
}

}  // namespace wavegate::launch
