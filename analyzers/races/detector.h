// The listener that follows each wave's counters and hands every event to the checker that it concerns.
#pragma once

#include <memory>
#include <vector>

#include "analyzers/races/global_checker.h"
#include "analyzers/races/late_results.h"
#include "analyzers/races/lds_checker.h"
#include "analyzers/races/register_checker.h"
#include "analyzers/races/run_options.h"
#include "analyzers/races/traffic.h"

namespace wavegate::races {

class Detector final : public emulator::Listener {
 public:
  Detector(const emulator::Dispatch& dispatch, const RunOptions& options,
           BufferShadow::FirstTouch first_touch);

  finding::FindingLog& log() { return log_; }
  finding::FindingLog& unwritten_reads() { return unwritten_.log; }
  const GlobalChecker& global() const { return global_; }
  const std::vector<Traffic>& traffic() const { return traffic_; }

  void WorkgroupStarts(emulator::Workgroup& group) override;
  void Before(emulator::Wave& wave, const isa::Instruction& instruction) override;
  void After(emulator::Wave& wave, const isa::Instruction& instruction) override;
  bool AccessesLds(emulator::Wave& wave, const emulator::Access& access) override;
  void AccessesBuffer(emulator::Wave& wave, const emulator::Buffer& buffer,
                      const emulator::Access& access) override;
  void FlatLanesInLds(emulator::Wave& /*wave*/, emulator::LaneMask lanes) override { lanes_in_lds_ = lanes; }
  void SignalsBarrier(emulator::Wave& wave) override;
  void PassesBarrier(emulator::Wave& wave) override;
  void WaveEnds(emulator::Wave& wave) override;
  void Report(const finding::Finding& finding) override { log_.Add(finding); }

 private:
  struct WaveState {
    Progress progress;
    Progress without_back_pressure;
    RegisterChecker registers;
    OpenOperations open;
    std::unique_ptr<LateResults> late;  // Only under worst-case timing.
  };
  struct GroupState {
    LdsChecker lds;
    std::vector<WaveState> waves;
  };

  WaveState& StateOf(const emulator::Wave& wave) { return groups_[wave.group->slot]->waves[wave.index]; }
  // Applies the instruction's own wait, and the stall that a full counter forces on it.
  void Wait(emulator::Wave& wave, WaveState& state, const isa::Instruction& instruction);

  const isa::Program& program_;
  const isa::CounterRules& rules_;
  const RunOptions& options_;
  const std::vector<FlagRole> lds_flag_roles_;
  SwapFeeders swap_feeders_;
  finding::FindingLog log_;
  UnwrittenReads unwritten_;
  GlobalChecker global_;
  std::vector<std::unique_ptr<GroupState>> groups_;  // By slot.
  std::vector<Traffic> traffic_;
  emulator::LaneMask lanes_in_lds_ = 0;
};

}  // namespace wavegate::races
