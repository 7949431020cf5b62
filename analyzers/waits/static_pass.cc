#include "analyzers/waits/static_pass.h"

#include <algorithm>
#include <tuple>

#include "analyzers/cfg/graph.h"
#include "analyzers/paths/search.h"
#include "analyzers/waits/load_tracker.h"
#include "analyzers/waits/screen.h"

namespace wavegate::waits {
namespace {

void PutInProgramOrder(finding::Findings& all) {
  std::ranges::sort(all.findings, {}, [](const finding::Finding& finding) {
    return std::tuple(finding.consumer, finding.producer, finding.kind);
  });
  std::ranges::sort(all.gaps, {}, [](const finding::Gap& gap) { return std::tie(gap.at, gap.reason); });
  const auto repeats = std::ranges::unique(all.gaps, {}, &finding::Gap::at);
  all.gaps.erase(repeats.begin(), repeats.end());
}

}  // namespace

finding::Findings RunStaticPass(const isa::Program& program, const StaticOptions& options) {
  if (program.entries.empty() || program.size() == 0) return {.gaps = {{"the kernel has no code"}}};
  const cfg::Graph graph = cfg::BuildGraph(program, options.is_snippet);
  finding::Findings all{.gaps = graph.gaps};
  paths::Search search(graph);

  const RegisterSet suspects = ScreenLoads(graph, options);
  if (!suspects.empty()) search.Run(LoadTracker(program.target, options, suspects), all);

  PutInProgramOrder(all);
  return all;
}

}  // namespace wavegate::waits
