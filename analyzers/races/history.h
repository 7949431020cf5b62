// A dispatch's operations on writable global memory and on caches, and their order within each workgroup.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "analyzers/emulator/core/listener.h"
#include "analyzers/races/coherence.h"
#include "analyzers/races/progress.h"

namespace wavegate::races {

// Operations are numbered as they issue, from 1.
using OperationId = uint32_t;
inline constexpr uint32_t kNever = UINT32_MAX;

// One instruction of one wave.
struct Operation {
  uint32_t group;  // In History::groups.
  isa::InstructionIndex pc;
  uint8_t wave;
  isa::Queue queue;
  emulator::Access::Action action;
  bool one_address;  // All its lanes touch the same few bytes, as with a flag.
  bool saw_flag = false;
  Serial serial;
  uint32_t barriers_signalled;
  uint32_t barriers_passed;
  // The first operation to issue after it completed, and the first barrier that its wave signalled after
  // that.
  OperationId completed_before = kNever;
  uint32_t published_by = kNever;
  isa::InstructionIndex next_barrier = kNever;  // The first that its wave signalled after it issued.
};

// Lists of operations share their tails. 0 is the empty list.
using ListId = uint32_t;
struct ListNode {
  OperationId operation;
  ListId rest;
};

// A read saw what another workgroup wrote to a flag: that store, or those atomics.
struct Acquisition {
  OperationId read;
  OperationId store;
  ListId atomics;
};

struct GroupHistory {
  std::array<uint32_t, 3> id;
  std::vector<Acquisition> acquisitions;
  std::vector<OperationId> cache_controls;
  bool has_polled = false;
};

// A wave's operations that have yet to complete, or to cross a barrier.
struct OpenOperations {
  uint32_t group = kNever;
  std::array<std::vector<OperationId>, isa::kQueues> incomplete;
  std::vector<OperationId> unpublished;
  std::vector<OperationId> since_barrier;
};

class History {
 public:
  // The `threads` that run a dispatch share one limit, so that it is reached at any number of them.
  History(const isa::Program& program, int threads)
      : program_(program), threads_(threads), coherence_(program.size()), operations_(1), lists_(1) {}

  uint32_t AddGroup(const std::array<uint32_t, 3>& id);
  OperationId Add(const emulator::Wave& wave, OpenOperations& open, const Progress& progress,
                  emulator::Access::Action action, bool one_address);
  void Complete(OpenOperations& open, const PerQueue& completed);
  void SignalsBarrier(const emulator::Wave& wave, OpenOperations& open);
  void WaveEnds(const emulator::Wave& wave, OpenOperations& open);
  ListId Push(OperationId operation, ListId rest);

  const isa::Program& program() const { return program_; }
  Operation& operator[](OperationId id) { return operations_[id]; }
  const Operation& operator[](OperationId id) const { return operations_[id]; }
  const ListNode& list(ListId id) const { return lists_[id]; }
  GroupHistory& GroupOf(OperationId id) { return groups_[operations_[id].group]; }
  const GroupHistory& GroupOf(OperationId id) const { return groups_[operations_[id].group]; }
  const Coherence& CoherenceOf(OperationId id) const { return *coherence_[operations_[id].pc]; }
  const isa::Instruction& InstructionOf(OperationId id) const { return program_[operations_[id].pc]; }
  finding::WaveId WaveOf(OperationId id) const { return {GroupOf(id).id, operations_[id].wave}; }

  bool SameGroup(OperationId a, OperationId b) const { return operations_[a].group == operations_[b].group; }
  bool SameWave(OperationId a, OperationId b) const {
    return SameGroup(a, b) && operations_[a].wave == operations_[b].wave;
  }
  // For two operations of one workgroup: whether `a` must issue, or complete, before `b` issues.
  bool IssuesBefore(OperationId a, OperationId b) const {
    return SameWave(a, b) ? a < b : operations_[a].barriers_signalled < operations_[b].barriers_passed;
  }
  bool CompletesBefore(OperationId a, OperationId b) const {
    return SameWave(a, b) ? operations_[a].completed_before <= b
                          : operations_[a].published_by <= operations_[b].barriers_passed;
  }

 private:
  const isa::Program& program_;
  const size_t threads_;
  std::vector<std::optional<Coherence>> coherence_;
  std::deque<Operation> operations_;
  std::vector<ListNode> lists_;
  std::vector<GroupHistory> groups_;
};

}  // namespace wavegate::races
