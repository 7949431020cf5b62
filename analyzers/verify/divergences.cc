#include "analyzers/verify/divergences.h"

#include <algorithm>
#include <map>

namespace wavegate::verify {
namespace {

using finding::Severity;

// Empty if the difference is harmless.
std::optional<Severity> SeverityOf(const LaunchDivergence& divergence, bool has_reference,
                                   const Ending& usual, const std::optional<Ending>& varied) {
  if (varied && varied->output_sha256 == usual.output_sha256) return std::nullopt;
  if (!varied || !divergence.variation.order || usual.is_wrong != varied->is_wrong) return Severity::kError;
  if (divergence.is_allowed) return std::nullopt;
  if (usual.is_wrong) return Severity::kError;
  return has_reference ? std::nullopt : std::optional(Severity::kWarning);
}

}  // namespace

std::vector<LaunchDivergence> ThoseThatReachOutput(const launch::Plan& plan, const launch::ProblemData& data,
                                                   std::span<const LaunchDivergence> divergences,
                                                   const Ending& usual, RunVaried run) {
  const auto is_output = [](const launch::Buffer& buffer) { return buffer.role == launch::Role::kOutput; };
  const auto is_judged = [&](const launch::Buffer& buffer) {
    return data.ExpectedOf(buffer.name) != nullptr;
  };
  const bool has_any_reference = std::ranges::any_of(plan.buffers, is_judged);
  std::map<std::tuple<size_t, std::string, uint8_t>, std::optional<Ending>> endings;
  std::vector<LaunchDivergence> kept;
  // A difference in an output tells more than one in the scratch buffer behind it.
  for (const bool in_output : {true, false}) {
    for (const LaunchDivergence& divergence : divergences) {
      // A code object's variables are no buffer of the plan.
      const auto named = std::ranges::find(plan.buffers, divergence.buffer, &launch::Buffer::name);
      if (named == plan.buffers.end()) continue;
      const launch::Buffer& buffer = *named;
      if (is_output(buffer) != in_output || (!in_output && divergence.launch + 1 == plan.launches.size()))
        continue;
      const auto same_kind = std::ranges::find(
          kept, divergence.finding.kind, [](const LaunchDivergence& other) { return other.finding.kind; });
      const bool could_be_graver =
          same_kind == kept.end() || (same_kind->finding.severity != Severity::kError && has_any_reference);
      if (!could_be_graver || (divergence.is_allowed && !has_any_reference)) continue;

      const races::Variation& variation = divergence.variation;
      const auto [ending, is_new] =
          endings.try_emplace({divergence.launch, variation.order ? variation.order->Name() : "",
                               variation.conditions.leftovers.registers});
      if (is_new) ending->second = run(divergence);
      const std::optional<Severity> severity =
          SeverityOf(divergence, in_output ? is_judged(buffer) : has_any_reference, usual, ending->second);
      if (!severity || (same_kind != kept.end() && *severity != Severity::kError)) continue;
      LaunchDivergence& added =
          same_kind == kept.end() ? kept.emplace_back(divergence) : * same_kind = divergence;
      added.finding.severity = *severity;
    }
  }
  return kept;
}

}  // namespace wavegate::verify
