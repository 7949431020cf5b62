// The rulebook that both analyses read: which counters a target has, what an instruction adds to them,
// and what a wait proves.
//
// A pending operation sits in a queue. Its age is the number of younger operations in that queue. A wait
// for N on the queue's counter completes it exactly when N is 0, or the queue is ordered and age >= N.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "analyzers/isa/target.h"

namespace wavegate::isa {

enum Counter : uint8_t {
  kVmCnt,     // loadcnt from gfx12 on
  kLgkmCnt,   // dscnt from gfx12 on
  kStoreCnt,  // vscnt before gfx12
  kKmCnt,
  kExpCnt,
  kXCnt,
  kAsyncCnt,
  kTensorCnt,
  kCounters,
};

enum Queue : uint8_t {
  kVmemQueue,  // On gfx9 stores too.
  kStoreQueue,
  kLdsQueue,
  kScalarQueue,    // Scalar memory and messages.
  kFlatVmemQueue,  // FLAT on gfx9, which is unordered on both of its counters.
  kFlatLdsQueue,
  kAsyncLoadQueue,
  kAsyncStoreQueue,
  kTensorQueue,
  kQueues,
};

// Whether the queue's operations go through LDS's own pipeline, which keeps one wave's accesses in order.
constexpr bool IsLdsPipeline(Queue queue) { return queue == kLdsQueue || queue == kFlatLdsQueue; }

// The queues whose operations may read or write LDS.
inline constexpr std::array kQueuesReachingLds = {kVmemQueue,      kLdsQueue,        kFlatLdsQueue,
                                                  kAsyncLoadQueue, kAsyncStoreQueue, kTensorQueue};

// What an instruction leaves in flight.
enum class Event : uint8_t {
  kNone,
  kVmemLoad,   // Also a returning atomic, a load into LDS and a cache invalidate.
  kVmemStore,  // Also an atomic with no result and a cache write-back.
  kFlatLoad,
  kFlatStore,
  kLds,
  kScalarMemory,
  kMessage,
  kAsyncLoad,
  kAsyncStore,
  kTensor,
};

// An instruction's place in one queue.
struct Ticket {
  Queue queue;
  uint8_t units;  // What it adds to the queue's counter.
};

inline constexpr int kEvents = static_cast<int>(Event::kTensor) + 1;
inline constexpr uint8_t kNoWait = 255;

// The value that an instruction waits for on each counter.
struct Wait {
  std::array<uint8_t, kCounters> count{kNoWait, kNoWait, kNoWait, kNoWait,
                                       kNoWait, kNoWait, kNoWait, kNoWait};

  bool Any() const { return *this != Wait{}; }
  // Makes this wait at least as strong as `value` on `counter`.
  void Require(Counter counter, uint8_t value) {
    count[counter] = value < count[counter] ? value : count[counter];
  }
  void Require(const Wait& other) {
    for (int counter = 0; counter < kCounters; ++counter)
      Require(static_cast<Counter>(counter), other.count[counter]);
  }
  bool operator==(const Wait&) const = default;
};

struct CounterRules {
  struct CounterRule {
    std::string_view name;  // Empty where the target lacks the counter.
    // The all-ones value. As an operand it asks for no wait. The counter cannot exceed it, so issuing U
    // units acts as a wait for limit - U before the instruction reads its operands: back-pressure.
    uint8_t limit;
  };
  struct QueueRule {
    Counter counter;
    bool ordered;
  };

  std::array<CounterRule, kCounters> counters;
  std::array<QueueRule, kQueues> queues;
  // The queues that each event joins.
  std::array<absl::InlinedVector<Queue, 2>, kEvents> events;
  // Whether a VMEM load may overwrite the destination of a pending one.
  bool vmem_results_land_in_order;
  // Whether a D16 load leaves the other half of its register alone. With SRAM ECC it zeroes it.
  bool d16_keeps_other_half;
  // Whether touching only the half, or only the lanes, that a pending load leaves alone deserves a warning.
  bool partial_registers_are_unsafe;

  // Whether each counter has a wait instruction of its own, in place of a field of s_waitcnt.
  bool has_wait_for_each_counter;

  bool Has(Counter counter) const { return !counters[counter].name.empty(); }

  // The least age that `wait` completes in `queue`, or kNoWait if it completes nothing there.
  uint8_t LeastAgeCompleted(const Wait& wait, Queue queue) const {
    const uint8_t count = wait.count[queues[queue].counter];
    return count == 0 || queues[queue].ordered ? count : kNoWait;
  }
  bool Completes(const Wait& wait, Queue queue, uint32_t age) const {
    const uint8_t least = LeastAgeCompleted(wait, queue);
    return least != kNoWait && age >= least;
  }
  // The wait that issuing an instruction with these tickets amounts to.
  Wait BackPressure(std::span<const Ticket> tickets) const {
    Wait wait;
    for (const Ticket ticket : tickets) {
      const Counter counter = queues[ticket.queue].counter;
      wait.Require(counter, counters[counter].limit - ticket.units);
    }
    return wait;
  }
  // The weakest wait that completes an operation of that age.
  uint8_t WaitFor(Queue queue, uint32_t age) const;
};

const CounterRules& RulesFor(const Target& target);

// The assembly for `wait`, such as "s_waitcnt vmcnt(1) lgkmcnt(0)". Several instructions go on a line each.
std::string WaitText(const Target& target, const Wait& wait);

}  // namespace wavegate::isa
