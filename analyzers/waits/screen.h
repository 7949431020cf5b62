// The fast half of the register check: one dataflow pass that clears most loads for good.
//
// The state is the list of destinations in flight, each with its queue and age. Where paths meet it keeps
// their union and the smallest age. It does not record which instruction issued a load, so its size is
// bounded by the register file and the pass is linear in the kernel's length.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "analyzers/cfg/graph.h"
#include "analyzers/waits/register_set.h"
#include "analyzers/waits/static_pass.h"

namespace wavegate::waits {

struct PendingResult {
  isa::RegisterRange registers;
  isa::Halves halves;
  isa::Queue queue;
  uint8_t age;

  uint64_t Key() const {
    return uint64_t{registers.first} << 32 | uint64_t{registers.count} << 16 | halves << 8 | queue;
  }
  bool operator==(const PendingResult&) const = default;
};

// Sorted by key, with no key twice.
using PendingResults = absl::InlinedVector<PendingResult, 4>;

// Returns whether `into` changed.
bool JoinPending(PendingResults& into, const PendingResults& from);

// The first register of every destination that may be touched while its load is in flight.
RegisterSet ScreenLoads(const cfg::Graph& graph, const StaticOptions& options);

}  // namespace wavegate::waits
