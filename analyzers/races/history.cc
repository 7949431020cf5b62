#include "analyzers/races/history.h"

#include "analyzers/emulator/core/op.h"

namespace wavegate::races {
namespace {

// About 1 GiB of them, and enough to write 4 GiB of buffers a dword per lane.
constexpr size_t kMostOperations = 24'000'000;

}  // namespace

uint32_t History::AddGroup(const std::array<uint32_t, 3>& id) {
  groups_.push_back({id});
  return groups_.size() - 1;
}

OperationId History::Add(const emulator::Wave& wave, OpenOperations& open, const Progress& progress,
                         emulator::Access::Action action, bool one_address) {
  if ((operations_.size() + lists_.size() / 4) * threads_ > kMostOperations)
    throw emulator::Unmodelled{finding::Cause::kReplayStopped,
                               "the kernel makes more accesses to writable buffers than replay can remember"};
  if (!coherence_[wave.pc]) coherence_[wave.pc] = races::CoherenceOf(program_, wave.pc);
  const isa::Instruction& instruction = program_[wave.pc];
  const auto id = static_cast<OperationId>(operations_.size());
  // The older invalidates are in no queue. They take effect in the order of the loads.
  const isa::Queue queue = instruction.tickets.empty() ? isa::kVmemQueue : QueueFor(instruction, false);
  operations_.push_back({.group = open.group,
                         .pc = wave.pc,
                         .wave = static_cast<uint8_t>(wave.index),
                         .queue = queue,
                         .action = action,
                         .one_address = one_address,
                         .serial = progress.issued[queue],
                         .barriers_signalled = wave.barriers_signalled,
                         .barriers_passed = wave.barriers_passed});
  open.incomplete[queue].push_back(id);
  open.since_barrier.push_back(id);
  return id;
}

void History::Complete(OpenOperations& open, const PerQueue& completed) {
  for (int queue = 0; queue < isa::kQueues; ++queue) {
    std::vector<OperationId>& incomplete = open.incomplete[queue];
    auto next = incomplete.begin();
    for (; next != incomplete.end() && operations_[*next].serial <= completed[queue]; ++next) {
      operations_[*next].completed_before = operations_.size();
      open.unpublished.push_back(*next);
    }
    incomplete.erase(incomplete.begin(), next);
  }
}

void History::SignalsBarrier(const emulator::Wave& wave, OpenOperations& open) {
  for (const OperationId id : open.unpublished) operations_[id].published_by = wave.barriers_signalled;
  for (const OperationId id : open.since_barrier) operations_[id].next_barrier = wave.pc;
  open.unpublished.clear();
  open.since_barrier.clear();
}

// Its counters drain, and the next barrier waits for that.
void History::WaveEnds(const emulator::Wave& wave, OpenOperations& open) {
  PerQueue everything;
  everything.fill(kNever);
  Complete(open, everything);
  for (const OperationId id : open.unpublished) operations_[id].published_by = wave.barriers_signalled + 1;
  open.unpublished.clear();
  open.since_barrier.clear();
}

ListId History::Push(OperationId operation, ListId rest) {
  lists_.push_back({operation, rest});
  return lists_.size() - 1;
}

}  // namespace wavegate::races
