#include "common/report/suppress.h"

#include <map>
#include <string>
#include <vector>

#include "common/base/cpp_names.h"
#include "common/kinds/gap_causes.h"

namespace wavegate::report {
namespace {

class Suppressions {
 public:
  explicit Suppressions(const v1::CheckOptions& options)
      : options_(options), used_(options.suppressions_size()) {
    for (int i = 0; i < options.suppressions_size(); ++i)
      by_fingerprint_.emplace(options.suppressions(i).fingerprint(), i);
  }

  // The pairs of one cause are accepted together, by the fingerprint of any of them.
  std::string ReasonFor(const v1::KernelReport& kernel, const v1::Finding& finding) {
    std::string reason;
    const auto covers = [&](const v1::Suppression& entry) {
      return (entry.kind().empty() || entry.kind() == finding.kind()) &&
             (entry.cause().empty() || entry.cause() == finding.cause());
    };
    Match(finding.fingerprint(), kernel, covers, reason);
    for (const v1::Finding::Pair& pair : finding.pairs()) Match(pair.fingerprint(), kernel, covers, reason);
    Match("", kernel, covers, reason);
    return reason;
  }

  // Only unchecked LDS can be accepted, and only by name: an entry for all of a kernel's findings does not do
  // it.
  std::string ReasonFor(const v1::KernelReport& kernel, const v1::Gap& gap) {
    std::string reason;
    if (gap.cause() != InfoOf(finding::Cause::kLdsUnchecked).name) return reason;
    Match(
        "", kernel,
        [&](const v1::Suppression& entry) { return entry.kind() == gap.cause() && entry.cause().empty(); },
        reason);
    return reason;
  }

  void ListStale(v1::Report& report) const {
    for (int i = 0; i < options_.suppressions_size(); ++i) {
      if (!used_[i]) *report.add_stale_suppressions() = options_.suppressions(i);
    }
  }

 private:
  // Every entry that matches counts as used, and the first gives the reason.
  template <typename Predicate>
  void Match(const std::string& fingerprint, const v1::KernelReport& kernel, const Predicate& covers,
             std::string& reason) {
    for (auto [at, end] = by_fingerprint_.equal_range(fingerprint); at != end; ++at) {
      const v1::Suppression& entry = options_.suppressions(at->second);
      const bool names_kernel = entry.kernel().empty()
                                    ? !fingerprint.empty() || !entry.cause().empty()
                                    : MatchesKernel(entry.kernel(), kernel.name(), kernel.demangled_name());
      if (entry.reason().empty() || !names_kernel || !covers(entry)) continue;
      used_[at->second] = true;
      if (reason.empty()) reason = entry.reason();
    }
  }

  const v1::CheckOptions& options_;
  // Entries without a fingerprint are filed under the empty one.
  std::multimap<std::string, int> by_fingerprint_;
  std::vector<bool> used_;
};

void SortGaps(Suppressions& suppressions, v1::KernelReport& kernel) {
  std::vector<v1::Gap> gaps(kernel.gaps().begin(), kernel.gaps().end());
  gaps.insert(gaps.end(), kernel.accepted_gaps().begin(), kernel.accepted_gaps().end());
  kernel.clear_gaps();
  kernel.clear_accepted_gaps();
  for (v1::Gap& gap : gaps) {
    gap.set_suppression_reason(suppressions.ReasonFor(kernel, gap));
    (gap.suppression_reason().empty() ? kernel.add_gaps() : kernel.add_accepted_gaps())->Swap(&gap);
  }
}

}  // namespace

void Suppress(const v1::CheckOptions& options, const Excuse& excuse, v1::Report& report) {
  Suppressions suppressions(options);
  for (v1::FileReport& file : *report.mutable_files()) {
    for (v1::KernelReport& kernel : *file.mutable_kernels()) {
      const std::vector<std::string> excuses =
          excuse ? excuse(kernel) : std::vector<std::string>(kernel.findings_size());
      for (int i = 0; i < kernel.findings_size(); ++i) {
        const std::string reason = suppressions.ReasonFor(kernel, kernel.findings(i));
        kernel.mutable_findings(i)->set_suppression_reason(reason.empty() ? excuses[i] : reason);
      }
      SortGaps(suppressions, kernel);
    }
  }
  suppressions.ListStale(report);
}

}  // namespace wavegate::report
