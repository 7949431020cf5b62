// Finds one workgroup's LDS races, whatever order its waves ran in.
//
// One wave's access precedes another's only if it had completed when its wave signalled a barrier that the
// other has since passed. So each piece of LDS remembers its last write, and each wave's last read and last
// atomic, by queue and serial; and each wave has, for every queue of every wave, the first serial that is not
// ordered before it. Flags and locks raise those bounds too, as lds_flags.h says.
#pragma once

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzers/emulator/core/listener.h"
#include "analyzers/races/lds_flags.h"
#include "analyzers/races/polling.h"
#include "analyzers/races/progress.h"
#include "analyzers/races/swaps.h"
#include "analyzers/verify/finding/finding_log.h"

namespace wavegate::races {

// Reads of LDS that nothing has written. They matter only if they reach the output.
struct UnwrittenReads {
  finding::FindingLog log{false};
  // Sorted. These instructions read zeroes there, in place of the poison.
  std::span<const isa::InstructionIndex> zeroed;
};

class LdsChecker {
 public:
  LdsChecker(const emulator::Workgroup& group, finding::FindingLog& log, UnwrittenReads& unwritten,
             std::span<const FlagRole> flag_roles, SwapFeeders& swap_feeders);

  void Start();
  void Check(emulator::Wave& wave, const isa::Instruction& instruction, const Progress& progress,
             const emulator::Access& access);
  void SignalsBarrier(const emulator::Wave& wave, const Progress& progress);
  void PassesBarrier(const emulator::Wave& wave);

 private:
  // Who touched a granule of LDS. All zeroes for nobody.
  struct Touch {
    uint32_t source : 9;          // Index of the wave and queue in a WaveOrder's bounds.
    uint32_t value_repeated : 1;  // Other waves wrote the same value, with nothing ordering them.
    isa::InstructionIndex pc : 22;
    Serial serial;
  };
  using Shadow = std::vector<Touch>;

  struct Signal {
    Progress progress;
    isa::InstructionIndex pc;
  };
  struct WaveOrder {
    LdsFlags::Bounds first_unordered;  // By source.
    std::array<Signal, 2> signals;     // The last two, by parity.
    // By action: its reads and its atomics, and the serial of the latest in each queue.
    std::array<Shadow, 3> shadows;
    std::array<PerQueue, 3> latest;
  };
  struct Current;

  void Refine(uint32_t alignment);
  void FollowFlags(const Current& current);
  bool IsExcused(const Current& current, Touch earlier, emulator::Access::Action action) const;
  bool HasUnordered(const Current& current, uint32_t other, emulator::Access::Action action) const;
  void Scan(const Current& current, Shadow& shadow, emulator::Access::Action action);
  void Examine(const Current& current, Shadow& shadow, emulator::Access::Action action);
  void ReadsUnwritten(const Current& current, int lane, size_t granule);
  void Conflict(const Current& current, int lane, size_t granule, Touch earlier,
                emulator::Access::Action action);
  void NoteEqualWrite(uint32_t byte, Touch write);
  void ExamineEqualWrites(const Current& current);
  void Record(const Current& current, Shadow& shadow);
  void CheckOwnLanes(const Current& current);

  const isa::Program& program_;
  const isa::CounterRules& rules_;
  const emulator::Simd simd_;
  finding::FindingLog& log_;
  UnwrittenReads& unwritten_;
  const std::span<const FlagRole> flag_roles_;
  SwapFeeders& swap_feeders_;
  LdsFlags flags_;
  // Shadows start coarse, and are refined when an access is smaller or less aligned.
  int granule_bits_ = 4;
  Shadow writes_;
  std::vector<WaveOrder> waves_;
  // By first byte, for granules whose value is repeated: the last write of it by each wave.
  absl::flat_hash_map<uint32_t, std::vector<Touch>> equal_writes_;
  std::vector<size_t> newly_repeated_;
};

}  // namespace wavegate::races
