// Turns the conflicts on sampled paths into findings, where a witness shows that they can happen.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "analyzers/static/lds/dead_reads.h"
#include "analyzers/static/lds/explorer.h"
#include "analyzers/verify/finding/finding_log.h"

namespace wavegate::lds {

// Two instructions, the lower index first.
using InstructionPair = std::pair<isa::InstructionIndex, isa::InstructionIndex>;
inline InstructionPair PairOf(const Conflict& conflict) {
  return std::minmax(conflict.earlier.place.at, conflict.later.place.at);
}

// What all the samples of one workgroup have shown.
struct Confirmed {
  finding::FindingLog findings{/*include_info=*/false};
  // The pairs that are findings, or are harmless.
  std::set<InstructionPair> settled;
  // Writes that race, and that may be writing equal values: a sample that has their data can tell.
  std::set<isa::InstructionIndex> needs_data;
  std::set<isa::InstructionIndex> strays;
};

// How much LDS a workgroup has.
struct LdsSize {
  LdsSize(const isa::Target& of, const Workgroup& workgroup);

  // The first of the piece's lanes that is past `end` without being parked, if there is one.
  std::optional<int> FirstPast(const Terms& terms, const Detail& piece, uint32_t end) const;
  std::optional<int> FirstStray(const Terms& terms, const Detail& piece) const {
    // A kernel that declares none is sure to get some from its launch.
    return FirstPast(terms, piece, declared == 0 ? most() : allocated);
  }

  const isa::Target& target;
  uint32_t declared;
  uint32_t allocated;
  // Unless the launch says how much it adds, it may add all that there is.
  bool may_be_larger;
  uint32_t most() const { return may_be_larger ? target.processor->lds_bytes : allocated; }
};

class Confirmer final : public Observer {
 public:
  // `within_declared` has the instructions that some wave uses inside the LDS that the kernel declares.
  Confirmer(const Slice& slice, Tables& tables, const LdsSize& size, const std::vector<bool>& within_declared,
            DeadReads& dead_reads, Confirmed& out)
      : slice_(slice),
        tables_(tables),
        size_(size),
        within_declared_(within_declared),
        dead_reads_(dead_reads),
        out_(out) {}

  void Sees(const Conflict& conflict) override;
  void SeesAddresses(const State& state, const Wave& wave, finding::LdsAccess place,
                     const Detail& piece) override;
  void SeesPolling() override {}
  void SeesOtherAxes() override {}

 private:
  std::optional<int> LaneAt(const Detail& detail, uint32_t byte) const;
  bool NeedsLargerBound(const Detail& access, int lane, const Detail& other) const;
  bool CanBothBeActive(const Conflict& conflict);
  bool WriteSameValues(const Detail& a, const Detail& b);
  bool ReadsOwnEqualWrite(const Wave& reader, const Access& write);

  const Slice& slice_;
  Tables& tables_;
  const LdsSize& size_;
  const std::vector<bool>& within_declared_;
  DeadReads& dead_reads_;
  Confirmed& out_;
  // How often each way for two instructions to meet has been tried.
  absl::flat_hash_map<std::array<uint32_t, 4>, int> attempts_;
};

}  // namespace wavegate::lds
