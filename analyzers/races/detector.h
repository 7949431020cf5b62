// The listener that follows each wave's counters and hands every event to the checker that it concerns.
#pragma once

#include <memory>
#include <vector>

#include "analyzers/races/barrier_phases.h"
#include "analyzers/races/global_checker.h"
#include "analyzers/races/language_rules.h"
#include "analyzers/races/late_results.h"
#include "analyzers/races/lds_checker.h"
#include "analyzers/races/register_checker.h"
#include "analyzers/races/run_options.h"
#include "analyzers/races/traffic.h"
#include "analyzers/races/twins.h"
#include "analyzers/races/unwritten_reads.h"

namespace wavegate::races {

class Detector final : public emulator::Listener {
 public:
  // `has_twins`: it also looks for uses of what nothing wrote.
  Detector(const emulator::Dispatch& dispatch, const RunOptions& options, bool has_twins, Doubts& doubts,
           BufferShadow::FirstTouch first_touch);

  finding::FindingLog& log() { return log_; }
  const UnwrittenUses& unwritten_uses() const { return unwritten_uses_; }
  const UnwrittenReads& unwritten_reads() const { return unwritten_reads_; }
  const GlobalChecker& global() const { return global_; }
  const std::vector<Traffic>& traffic() const { return traffic_; }
  // By buffer.
  const std::vector<bool>& written() const { return written_; }

  void WorkgroupStarts(emulator::Workgroup& group) override;
  void Before(emulator::Wave& wave, const emulator::Op& op, bool traced) override;
  void After(emulator::Wave& wave, const isa::Instruction& instruction) override;
  bool AccessesLds(emulator::Wave& wave, const emulator::Access& access) override;
  bool AccessesBuffer(emulator::Wave& wave, const emulator::Buffer& buffer,
                      const emulator::Access& access) override;
  void AccessesScratch(emulator::Wave& wave, const emulator::Access& access) override;
  void FlatLanesInLds(emulator::Wave& /*wave*/, emulator::LaneMask lanes) override { lanes_in_lds_ = lanes; }
  void SignalsBarrier(emulator::Wave& wave) override;
  void PassesBarrier(emulator::Wave& wave) override;
  void ReachesGridBarrier(emulator::Wave& wave, bool is_last) override;
  void PassesGridBarrier(emulator::Wave& wave) override;
  void Arrives(emulator::Wave& wave, emulator::CountingBarrier barrier) override;
  void Completes(emulator::Workgroup& group, emulator::CountingBarrier barrier) override;
  void Passes(emulator::Wave& wave, emulator::CountingBarrier barrier) override;
  void WaveEnds(emulator::Wave& wave) override;
  void Report(const finding::Finding& finding) override { log_.Add(finding); }

 private:
  struct WaveState {
    RegisterChecker registers;
    Progress without_back_pressure;
    std::optional<Dependencies> dependencies;  // Made anew for each workgroup.
    std::unique_ptr<LateResults> late;         // Only under worst-case timing.
    // Those that it has invalidated since it last read the program's memory.
    uint8_t clean_caches = 0;
  };
  struct GroupState {
    LdsChecker lds;
    Twins twins;
    GroupOrder order;
    std::vector<WaveState> waves;
    std::optional<LanguageRules> language;
    BarrierPhases barriers;
    // The number of the barrier that ends a grid.sync(), or 0.
    uint32_t end_of_grid_sync = 0;
  };

  GroupState& GroupOf(const emulator::Wave& wave) { return *groups_[wave.group->slot]; }
  BarrierPhases& PhasesOf(const emulator::Workgroup& group, emulator::CountingBarrier barrier);
  bool IsCounterFull(const Progress& progress, QueueSet busy, const isa::Instruction& instruction) const;
  // Applies the instruction's own wait, or the stall that a full counter forces on it.
  void Wait(emulator::Wave& wave, WaveState& state, Progress& progress, const isa::Instruction& instruction);
  void NoteAtomic(const emulator::Wave& wave);

  const isa::Program& program_;
  const isa::CounterRules& rules_;
  const RunOptions& options_;
  const bool units_differ_;
  const bool has_twins_;
  Doubts& doubts_;
  finding::FindingLog log_;
  UnwrittenUses unwritten_uses_;
  UnwrittenReads unwritten_reads_;
  GlobalChecker global_;
  // Of the waves at the grid barrier, and of those at the last one to complete.
  Clock grid_arrivals_;
  Clock grid_release_;
  BarrierPhases cluster_barriers_;
  std::vector<std::unique_ptr<GroupState>> groups_;  // By slot.
  std::vector<Traffic> traffic_;
  std::vector<bool> written_;
  // Whether any wave has had some. Only a memory instruction, which has a ticket, brings the first.
  bool has_dependencies_ = false;
  emulator::LaneMask lanes_in_lds_ = 0;
};

}  // namespace wavegate::races
