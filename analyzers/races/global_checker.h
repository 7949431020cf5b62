// Finds races and broken handoffs in global memory, between waves and between workgroups.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzers/emulator/core/dispatch.h"
#include "analyzers/races/buffer_shadow.h"
#include "analyzers/races/handoff.h"
#include "analyzers/races/swaps.h"
#include "analyzers/verify/finding/finding_log.h"

namespace wavegate::races {

class GlobalChecker {
 public:
  GlobalChecker(const emulator::Dispatch& dispatch, int threads, finding::FindingLog& log,
                SwapFeeders& swap_feeders, BufferShadow::FirstTouch first_touch);

  History& history() { return history_; }
  void ControlsCache(const emulator::Wave& wave, OpenOperations& open, const Progress& progress);
  void Check(const emulator::Wave& wave, OpenOperations& open, const Progress& progress,
             const emulator::Buffer& buffer, const emulator::Access& access);

  // Whether any workgroup has used an atomic or read a flag, which is how workgroups cooperate.
  bool saw_cooperation() const { return saw_cooperation_; }
  // Whether one wrote bytes that the other touched.
  bool Meets(const GlobalChecker& other) const;

 private:
  // What has touched a byte: its last store, and the reads and atomics since. The shadow holds an index.
  struct Touches {
    OperationId store = 0;
    // An earlier one that nothing orders with it. If they wrote one value, the next store may still differ.
    OperationId rival_store = 0;
    ListId reads = 0;
    ListId atomics = 0;
    bool atomics_all_swap = true;
    bool reads_all_feed_swaps = true;
  };
  // What the current operation does to bytes in one state, worked out once for all of them.
  struct Transition {
    uint32_t to = 0;
    // An unordered store that it overwrites, which matters less if they are equal.
    OperationId rival_store = 0;
  };
  struct Place {
    const emulator::Buffer& buffer;
    uint32_t byte;
    int lane;
  };

  Transition Advance(uint32_t from, OperationId current, const Place& place);
  bool Acquires(const Touches& touches, OperationId current, const Place& place);
  bool FeedsSwap(OperationId id) const;
  bool IsExcused(OperationId earlier, OperationId current) const;
  ListId Extended(ListId list, OperationId current);
  void Report(const Fault& fault, OperationId earlier, OperationId later, const Place& place,
              bool same_value = false);

  finding::FindingLog& log_;
  SwapFeeders& swap_feeders_;
  History history_;
  Handoffs handoffs_;
  BufferShadow shadow_;
  std::vector<Touches> states_;
  absl::flat_hash_map<uint32_t, Transition> transitions_;
  bool saw_cooperation_ = false;
  bool warned_of_scalar_flag_ = false;
};

}  // namespace wavegate::races
