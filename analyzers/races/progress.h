// How far a wave's memory operations have got, as far as its waits prove.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "analyzers/isa/instruction.h"

namespace wavegate::races {

// An operation's place in its queue, from 1.
using Serial = uint32_t;
using PerQueue = std::array<Serial, isa::kQueues>;

// A bit for each queue.
using QueueSet = uint32_t;

struct Progress {
  // Returns whether anything completed. No queue but those of `queues` has anything pending.
  bool Wait(const isa::CounterRules& rules, const isa::Wait& wait, QueueSet queues) {
    bool any = false;
    for (; queues != 0; queues &= queues - 1) {
      const int queue = std::countr_zero(queues);
      if (issued[queue] == completed[queue]) continue;
      const uint8_t least_age = rules.LeastAgeCompleted(wait, static_cast<isa::Queue>(queue));
      if (least_age == isa::kNoWait || issued[queue] - completed[queue] <= least_age) continue;
      completed[queue] = issued[queue] - least_age;
      any = true;
    }
    return any;
  }

  // Those of `queues` that have something pending.
  QueueSet Busy(QueueSet queues) const {
    for (QueueSet rest = queues; rest != 0; rest &= rest - 1) {
      const int queue = std::countr_zero(rest);
      if (issued[queue] == completed[queue]) queues &= ~(1U << queue);
    }
    return queues;
  }

  // The weakest wait that completes that operation now.
  isa::Wait WaitFor(const isa::CounterRules& rules, isa::Queue queue, Serial serial) const {
    isa::Wait wait;
    wait.Require(rules.queues[queue].counter, rules.WaitFor(queue, issued[queue] - serial));
    return wait;
  }

  PerQueue issued{};
  PerQueue completed{};
};

// A FLAT instruction is in two queues, one for each memory.
inline isa::Queue QueueFor(const isa::Instruction& instruction, bool in_lds) {
  const auto* ticket = std::ranges::find(instruction.tickets, in_lds,
                                         [](isa::Ticket one) { return IsLdsPipeline(one.queue); });
  return (ticket == instruction.tickets.end() ? instruction.tickets.front() : *ticket).queue;
}

}  // namespace wavegate::races
