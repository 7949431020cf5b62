// Where the value of a register may end up: liveness, with a bit for each sort of use.
//
// It follows every edge of the graph and every operand of an instruction, and takes any write of a whole
// register for the end of its value, whatever EXEC says. It ranks and explains findings, and removes none.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyzers/static/cfg/graph.h"

namespace wavegate::flow {

enum Destination : uint8_t {
  kRead = 1,  // By anything at all.
  kAddress = 2,
  kGlobalStore = 4,
  kLdsStore = 8,
  kControl = 16,
};

struct Value {
  isa::InstructionIndex at;
  isa::RegisterRange registers;
  // What they hold after the instruction. Otherwise what it reads from them, and that use alone.
  bool is_after;
};

// Bits of Destination, for each of `values`.
std::vector<uint8_t> Destinations(const cfg::Graph& graph, std::span<const Value> values);

}  // namespace wavegate::flow
