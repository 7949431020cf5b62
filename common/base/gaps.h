#pragma once

#include <string>
#include <utility>

#include "common/kinds/gap_causes.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate {

// To a KernelReport or a ProgramRun.
v1::Gap& AddGap(finding::Cause cause, std::string reason, auto& report) {
  v1::Gap& gap = *report.add_gaps();
  gap.set_cause(std::string(InfoOf(cause).name));
  gap.set_reason(std::move(reason));
  return gap;
}

}  // namespace wavegate
