#include "workers/runner/repair.h"

#include <algorithm>

#include "workers/runner/engine.h"

namespace wavegate::runner {

bool IsOpen(const v1::Finding& finding, v1::Severity least) {
  return finding.severity() >= least && finding.suppression_reason().empty();
}

absl::StatusOr<v1::RepairReply> ProposeRepair(const Input& input, const v1::CheckOptions& options,
                                              const v1::FileReport& file, v1::Severity least,
                                              bool weakest_waits, size_t first_kernel,
                                              const std::stop_token& stop) {
  v1::RepairRequest request;
  request.set_least_severity(least);
  request.set_weakest_waits(weakest_waits);
  for (int i = 0; i < file.kernels_size(); ++i) {
    const auto& findings = file.kernels(i).findings();
    if (std::ranges::none_of(findings, [&](const v1::Finding& finding) { return IsOpen(finding, least); }))
      continue;
    v1::RepairRequest::Kernel& kernel = *request.add_kernels();
    kernel.set_index(first_kernel + i);
    for (const v1::Finding& finding : findings) {
      if (finding.suppression_reason().empty()) continue;
      kernel.add_accepted(finding.fingerprint());
      for (const v1::Finding::Pair& pair : finding.pairs()) kernel.add_accepted(pair.fingerprint());
    }
  }
  if (request.kernels().empty()) return v1::RepairReply();
  auto engine = Engine::Open(DefaultEngine(), input, options, stop, Engine::Role::kHelper);
  return engine.ok() ? (*engine)->Repair(request) : engine.status();
}

}  // namespace wavegate::runner
