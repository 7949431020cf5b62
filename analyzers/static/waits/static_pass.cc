#include "analyzers/static/waits/static_pass.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analyzers/static/cfg/graph.h"
#include "analyzers/static/paths/search.h"
#include "analyzers/static/waits/checks.h"
#include "analyzers/static/waits/load_tracker.h"
#include "analyzers/static/waits/screen.h"

namespace wavegate::waits {
namespace {

void PutInProgramOrder(finding::Findings& all) {
  const auto identity = [](const finding::Finding& finding) {
    return std::tie(finding.consumer, finding.producer, finding.kind);
  };
  std::ranges::sort(all.findings, {}, [&](const finding::Finding& finding) {
    return std::tuple_cat(identity(finding), std::tie(finding.explanation));
  });
  // Two checks may fault one pair. Where they differ in severity, the error is the one to keep.
  for (size_t i = all.findings.size(); i-- > 1;) {
    finding::Finding& earlier = all.findings[i - 1];
    finding::Finding& later = all.findings[i];
    if (identity(earlier) == identity(later) && later.severity > earlier.severity) std::swap(earlier, later);
  }
  const auto twice = std::ranges::unique(all.findings, {}, identity);
  all.findings.erase(twice.begin(), twice.end());

  std::ranges::sort(all.gaps, {}, [](const finding::Gap& gap) { return std::tie(gap.at, gap.reason); });
  const auto repeats = std::ranges::unique(all.gaps, {}, &finding::Gap::at);
  all.gaps.erase(repeats.begin(), repeats.end());
}

void KeepFirstWarnings(std::vector<finding::Finding>& findings) {
  struct Tally {
    size_t seen = 0;
    size_t last_kept = 0;
  };
  std::map<std::pair<finding::Kind, std::string>, Tally> causes;
  std::vector<finding::Finding> kept;
  for (finding::Finding& finding : findings) {
    if (finding.severity == finding::Severity::kWarning) {
      // The figures of a distance follow a colon.
      Tally& tally = causes[{finding.kind, finding.explanation.substr(0, finding.explanation.find(':'))}];
      if (++tally.seen == kWarningsPerCause + 1) {
        kept[tally.last_kept].explanation += " This kernel has more like it; --all-warnings lists them.";
      }
      if (tally.seen > kWarningsPerCause) continue;
      tally.last_kept = kept.size();
    }
    kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

}  // namespace

finding::Findings RunStaticPass(const isa::Program& program, const StaticOptions& options) {
  if (program.entries.empty() || program.size() == 0) return {.gaps = {{"the kernel has no code"}}};
  const cfg::Graph graph = cfg::BuildGraph(program, options.is_snippet);
  finding::Findings all{.gaps = graph.gaps};
  paths::Search search(graph, options.work_item_ids);

  const SuspectLoads suspects = ScreenLoads(graph, options);
  if (!suspects.empty()) {
    const LoadTracker loads(program.target, options, suspects);
    search.Run(loads, paths::AllProducers(graph, loads), all);
  }
  CheckValuResults(search, options, all);
  CheckMemorySources(search, options, all);
  CheckLooseEnds(search, all);
  CheckDistances(search, all);
  CheckPartialForwarding(search, all);
  CheckScalarRewrites(search, options, all);

  PutInProgramOrder(all);
  if (!options.all_warnings) KeepFirstWarnings(all.findings);
  return all;
}

}  // namespace wavegate::waits
