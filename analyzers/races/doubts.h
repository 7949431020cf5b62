// Pairs of a read and a write that can be judged only by what the read turns out to be for.
//
// In LDS, and on some targets in global memory, a relaxed atomic is the same machine code as a plain access.
// What sets a flag's read apart is what the wave does: it keeps reading until the write comes. So such a pair
// is held here until every schedule has run, together with what each read instruction has been seen to do.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "analyzers/emulator/core/listener.h"
#include "analyzers/verify/finding/finding_log.h"

namespace wavegate::races {

// A byte of LDS, in any workgroup, or of a buffer.
struct Word {
  static constexpr uint32_t kLds = UINT32_MAX;

  uint32_t memory;  // kLds, or the buffer's index.
  uint32_t byte;

  uint64_t Key() const { return uint64_t{memory} << 32 | byte; }
};

// What one instruction that returns a value from memory has been seen to do.
struct ReadFacts {
  // Its value has decided a branch or EXEC. A spill counts too, since the value is not followed from there.
  bool steers : 1 = false;
  // Its value has gone from global memory into LDS, as when one wave polls for its workgroup.
  bool is_passed_on : 1 = false;
  // Its value has led to a compare-and-swap, a minimum or a maximum of the same word, which a stale value
  // cannot mislead.
  bool is_checked : 1 = false;
  // It is the atomic that another read has led to.
  bool checks_a_read : 1 = false;
  bool waits : 1 = false;
  // It is an atomic, and has found what another wave left there.
  bool is_contended : 1 = false;
  // And it has then left memory as it was.
  bool has_failed : 1 = false;
  // A doubt needs its value followed.
  bool is_doubted : 1 = false;
  // The caches that it has looked in twice running with no invalidate between.
  uint8_t stale_caches = 0;

  bool Decides() const { return steers || is_passed_on; }
};

struct Doubt {
  enum Kind : uint8_t {
    kRace,       // One of the two is plain. That is a race, unless the read waits for the write.
    kLateData,   // Both are coherent, and a flag orders them but for a step. Only a read that steers can bear
                 // that.
    kUnordered,  // Both are coherent, which is no race. It may explain an output that changes.
    kFlag,       // Both are coherent, and there is a fault if they are a flag.
  };

  finding::Finding finding;
  Word word;
  finding::WaveId writer;
  bool write_is_coherent = false;
  // The read is a coherent load, and the write a plain store on a target where those have device scope too.
  bool may_be_atomics = false;
  // For kRace: what is wrong with the two as a flag. If `poll_caches` has any, only if polls stay in those.
  std::optional<finding::Finding> as_flag;
  uint8_t poll_caches = 0;
  std::string schedule;
};

class Doubts {
 public:
  struct Key {
    isa::InstructionIndex read;
    isa::InstructionIndex write;
    Doubt::Kind kind;

    auto operator<=>(const Key&) const = default;
  };

  Doubts(const isa::Program& program, bool follows_retried_swaps)
      : program_(program), facts_(program.size()), follows_retried_swaps_(follows_retried_swaps) {}

  // New doubts name it. Empty for the first.
  void StartSchedule(std::string name) { schedule_ = std::move(name); }

  ReadFacts& FactsOf(isa::InstructionIndex read) { return facts_[read]; }
  Doubt* Find(const Key& key);
  void Add(const Key& key, Doubt doubt);
  // The access polls, or ends a wait.
  void NoteWaiting(isa::InstructionIndex read, uint32_t memory, const emulator::Access& access);
  void NoteContended(isa::InstructionIndex atomic, const emulator::Access& access);
  // Another wave has seen a write of this one.
  void NoteSignaller(const finding::WaveId& wave);
  // Something other than a barrier has ordered two accesses, or two coherent stores had no order.
  void NoteLuck() { may_be_luck_ = true; }
  void NoteOrderInLds() { may_be_luck_ = has_order_in_lds_ = true; }
  void NoteFloatAtomic() { has_float_atomics_ = true; }

  // A compare-and-swap that is retried nearly always just sums, and the order that it gives is dear to work
  // out and of no use. So a launch is tried without that first. Returns whether this atomic's is to be left
  // out.
  bool LeavesOut(isa::InstructionIndex atomic);
  bool has_left_out() const { return has_left_out_; }

  // Whether waves have met other than at barriers.
  bool any() const {
    return may_be_luck_ || has_left_out_ || has_polled_ || !doubts_.empty() || !contended_.empty();
  }
  // Whether another schedule could give another verdict or output.
  bool NeedsSchedules() const;
  // The doubts that will be races unless some schedule shows their reads waiting, where that seems possible.
  std::vector<std::pair<Key, finding::WaveId>> Open() const;
  // Sorted: the instructions whose order among waves may matter, and the reads that wait.
  std::vector<isa::InstructionIndex> Pauses() const;
  std::vector<isa::InstructionIndex> Waits() const { return {waits_.begin(), waits_.end()}; }
  const std::vector<finding::WaveId>& signallers() const { return signallers_; }

  // Whether the kernel sums floats with atomics or draws tickets, so that its output may follow their order.
  bool AllowsAnyOrder() const;
  // Two coherent accesses with no order, where the value read is used as data. Null if there are none.
  const finding::Finding* UnorderedData() const;

  // Of the `executed` instructions, those whose accesses to LDS have needed more than barriers to judge.
  std::vector<bool> BeyondBarriers(const std::vector<bool>& executed) const;

  // Adds the findings that stand. Doubts that `is_unsettled` picks out of the open ones are left out.
  void Settle(finding::FindingLog& log, const std::function<bool(const Key&)>& is_unsettled) const;

 private:
  bool IsFlag(const Key& key, const Doubt& doubt) const;
  // Whether it is the compare-and-swap of a loop that reads a word, computes, and tries to put the result
  // back.
  bool IsRetried(isa::InstructionIndex atomic) const;
  bool IsOpen(const Key& key, const Doubt& doubt) const;
  const finding::Finding* FindingOf(const Key& key, const Doubt& doubt) const;

  const isa::Program& program_;
  std::vector<ReadFacts> facts_;  // By instruction.
  bool follows_retried_swaps_;
  bool has_left_out_ = false;
  std::map<Key, Doubt> doubts_;
  std::set<isa::InstructionIndex> waits_;
  std::set<isa::InstructionIndex> contended_;
  absl::flat_hash_set<uint64_t> flags_;  // The words on which some wave has waited.
  std::vector<finding::WaveId> signallers_;
  absl::flat_hash_set<std::pair<std::array<uint32_t, 3>, uint32_t>> known_signallers_;
  std::string schedule_;
  bool has_polled_ = false;
  bool may_be_luck_ = false;
  bool has_order_in_lds_ = false;
  bool has_float_atomics_ = false;
};

// Whether it is a compare-and-swap, a minimum or a maximum.
bool ChecksOldValue(const isa::Instruction& instruction);

// Makes a finding say which schedule it came from. The first schedule has no name.
void NameSchedule(const std::string& schedule, finding::Finding& finding);

}  // namespace wavegate::races
