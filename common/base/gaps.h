#pragma once

#include <string>
#include <utility>

#include "common/kinds/gap_causes.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate {

inline v1::Gap& AddGap(finding::Cause cause, std::string reason, v1::KernelReport& kernel) {
  v1::Gap& gap = *kernel.add_gaps();
  gap.set_cause(std::string(InfoOf(cause).name));
  gap.set_reason(std::move(reason));
  return gap;
}

}  // namespace wavegate
