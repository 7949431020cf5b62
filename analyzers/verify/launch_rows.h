// The rows of a report for the launches that a program made of one kernel, however many there were.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzers/device/device.h"
#include "analyzers/verify/replay.h"

namespace wavegate::verify {

std::string WhyStopped(const finding::Findings& found);

class LaunchRows {
 public:
  // Both return whether that brings a finding or a gap which no earlier launch had.
  bool Add(const device::Launch& launch, races::RunResult result);
  bool AddToLast(finding::Finding finding);

  KernelReplays Replays() const;

 private:
  std::vector<ReplayRow> rows_;
  size_t last_ = 0;
  uint32_t launches_ = 0;
  std::map<finding::Key, finding::Severity> known_;
  std::vector<finding::Gap> gaps_;
};

}  // namespace wavegate::verify
