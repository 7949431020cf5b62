#include "analyzers/verify/repair/checks.h"

#include <algorithm>

#include "analyzers/verify/repair/early_loads.h"

namespace wavegate::repair {

using finding::Finding;

Analysis Analyse(const cfg::Graph& graph, const Checks& checks) {
  finding::Findings found = waits::RunStaticPass(graph, checks.options);
  std::erase_if(found.findings, [](const Finding& one) { return one.severity == finding::Severity::kInfo; });
  Analysis analysis = {.gaps = found.gaps.size(), .faults = found.findings.size() + found.gaps.size()};
  analysis.findings = std::move(found.findings);
  if (checks.lds) {
    found = checks.lds(graph);
    std::erase_if(found.findings, [](const Finding& one) {
      return one.kind != finding::Kind::kLdsRace || one.severity != finding::Severity::kError;
    });
    analysis.lds_gaps = found.gaps.size();
    analysis.lds_faults = found.findings.size() + found.gaps.size();
    std::ranges::move(found.findings, std::back_inserter(analysis.findings));
    std::ranges::sort(analysis.findings, {}, finding::KeyOf);
  }
  MarkEarlyLoads(graph, analysis.findings);
  if (checks.accepts) {
    const Checks::Predicate is_accepted = checks.accepts(*graph.program);
    std::erase_if(analysis.findings,
                  [&](const Finding& one) { return one.rule != kEarlyLoad && is_accepted(one); });
  }
  return analysis;
}

}  // namespace wavegate::repair
