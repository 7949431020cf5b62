#pragma once

#include "wavegate/v1/options.pb.h"

namespace wavegate {

// The least severity that fails a check.
inline v1::Severity FailOn(const v1::CheckOptions& options) {
  return options.fail_on() == v1::SEVERITY_UNSPECIFIED ? v1::ERROR : options.fail_on();
}

}  // namespace wavegate
