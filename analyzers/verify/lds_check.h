// Runs the static LDS analysis for the workgroups that a kernel may have, and says what stayed unchecked.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analyzers/input/object/code_object.h"
#include "analyzers/static/lds/lds_pass.h"
#include "analyzers/verify/executions.h"
#include "analyzers/verify/replay.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::verify {

class LdsCheck {
 public:
  // For a whole kernel. The arguments must outlive it.
  LdsCheck(const object::Kernel& kernel, const cfg::Graph& graph);

  bool HasAccesses() const { return !accesses_.empty(); }
  // `launches` are those of a launch file. Without any, the options or the metadata give the workgroup.
  std::vector<finding::Finding> Run(const v1::CheckOptions& options,
                                    std::span<const LaunchedWorkgroup> launches);

  v1::LdsCoverage Coverage(const Executions& executions) const;
  // Empty unless Run left an access unchecked and no replay executed it.
  std::optional<finding::Gap> Gap(const Executions& executions) const;

 private:
  const object::Kernel& kernel_;
  const cfg::Graph& graph_;
  const std::vector<isa::InstructionIndex> accesses_;
  std::vector<v1::LdsCoverage::Workgroup> workgroups_;
  // By access, then by doubt.
  std::vector<lds::Unchecked> unchecked_;
};

}  // namespace wavegate::verify
