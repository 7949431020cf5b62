// Keeps one finding for each kind, producer and consumer, however many checks, waves and lanes hit it.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::finding {

class FindingLog {
 public:
  explicit FindingLog(bool include_info) : include_info_(include_info) {}

  // Whether Add would keep such a finding as new, so that its evidence is worth gathering. If not, the wait
  // that this occurrence needs is merged into the one on record.
  bool Wants(const Finding& finding);
  void Add(Finding finding);
  // For logs of different workgroups of a replay. The result is what one log would have held.
  void Merge(FindingLog other);
  // In order of consumer, then producer.
  std::vector<Finding> Take();

  bool include_info() const { return include_info_; }

 private:
  bool include_info_;
  absl::flat_hash_map<Key, Finding> findings_;
};

}  // namespace wavegate::finding
