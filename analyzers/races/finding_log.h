// Keeps one finding for each kind, producer and consumer, however many waves and lanes hit it.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::races {

class FindingLog {
 public:
  explicit FindingLog(bool include_info) : include_info_(include_info) {}

  // Whether Add would keep such a finding as new, so that its evidence is worth gathering. If not, the wait
  // that this occurrence needs is merged into the one on record.
  bool Wants(const finding::Finding& finding);
  void Add(finding::Finding finding);
  // For logs of different workgroups. The result is what one log would have held.
  void Merge(FindingLog other);
  // In order of consumer, then producer.
  std::vector<finding::Finding> Take();

  bool include_info() const { return include_info_; }

 private:
  using Key = std::tuple<isa::InstructionIndex, std::optional<isa::InstructionIndex>, finding::Kind>;
  static Key KeyOf(const finding::Finding& finding) {
    return {finding.consumer, finding.producer, finding.kind};
  }

  bool include_info_;
  absl::flat_hash_map<Key, finding::Finding> findings_;
};

}  // namespace wavegate::races
