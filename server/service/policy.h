// What the operator of a server decides. docs/operations.md describes each setting.
#pragma once

#include <cstdint>

#include "wavegate/v1/options.pb.h"

namespace wavegate::service {

struct Policy {
  // Holds only those that the operator chose.
  v1::Limits limits;
  bool anonymous_read = false;
  int64_t queued_jobs = 1000;
  int64_t lease_seconds = 30;
  int64_t attempts = 5;
  int64_t report_bytes = 256 << 20;
  // 0 keeps everything.
  int64_t retention_days = 30;
};

}  // namespace wavegate::service
