// How far a wave's memory operations have got, as far as its waits prove.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "analyzers/isa/instruction.h"

namespace wavegate::races {

// An operation's place in its queue, from 1.
using Serial = uint32_t;
using PerQueue = std::array<Serial, isa::kQueues>;

struct Progress {
  // Returns whether anything completed.
  bool Wait(const isa::CounterRules& rules, isa::Counter counter, uint32_t count) {
    bool any = false;
    for (int queue = 0; queue < isa::kQueues; ++queue) {
      if (issued[queue] - completed[queue] <= count || rules.queues[queue].counter != counter) continue;
      if (count != 0 && !rules.queues[queue].ordered) continue;
      completed[queue] = issued[queue] - count;
      any = true;
    }
    return any;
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

constexpr bool IsLdsQueue(isa::Queue queue) { return queue == isa::kLdsQueue || queue == isa::kFlatLdsQueue; }

// A FLAT instruction is in two queues, one for each memory.
inline isa::Queue QueueFor(const isa::Instruction& instruction, bool in_lds) {
  const auto* ticket =
      std::ranges::find(instruction.tickets, in_lds, [](isa::Ticket one) { return IsLdsQueue(one.queue); });
  return (ticket == instruction.tickets.end() ? instruction.tickets.front() : *ticket).queue;
}

}  // namespace wavegate::races
