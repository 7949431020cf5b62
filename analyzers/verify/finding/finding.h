// What an analysis reports, in terms of instruction indices. verify/ turns it into the report's evidence.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzers/isa/program.h"

namespace wavegate::finding {

enum class Severity : uint8_t { kInfo, kWarning, kError };

enum class Kind : uint8_t {
  kReadBeforeWait,     // Reads a register that a load has yet to write.
  kWriteBeforeWait,    // Writes one, so the load may land on top.
  kPartialRegister,    // Touches only the half or the lanes that a pending load leaves alone.
  kBackPressure,       // Safe only because the counter filled up.
  kSourceOverwritten,  // Overwrites a source that a memory instruction may read again.
  kWaitStates,
  kBarrierNotAwaited,
  kPendingAtEnd,
  kLdsRace,
  kLdsUninitialized,
  kOutOfBounds,
  kGlobalRace,
  kStaleHandoff,  // A handoff between workgroups that lacks a cache scope, write-back or invalidate.
  kDeadlock,
  kOutputUnwritten,
};

// The name in reports, such as "read-before-wait".
std::string_view KindName(Kind kind);

enum class Space : uint8_t { kRegister, kLds, kGlobal };

struct WaveId {
  std::array<uint32_t, 3> workgroup{};
  uint32_t wave = 0;
};

// Where a replay first hit a finding.
struct Occurrence {
  WaveId consumer;
  WaveId producer;
  uint32_t lane = 0;
};

struct Finding {
  Kind kind;
  Severity severity = Severity::kError;
  // Empty where one instruction is at fault alone.
  std::optional<isa::InstructionIndex> producer;
  isa::InstructionIndex consumer = 0;
  bool consumer_writes = false;

  Space space = Space::kRegister;
  isa::RegisterRange registers;  // Empty if the finding concerns no register.
  uint64_t byte = 0;             // Within LDS, or within `buffer`.
  std::string buffer;

  // The weakest counter wait that removes the hazard.
  isa::Wait required_wait;
  // Any other instruction that removes it, such as "s_nop 0".
  std::string required_instruction;
  // Where the remedy goes, if not just ahead of the consumer: a barrier, say.
  std::optional<isa::InstructionIndex> wait_before;
  // Half-open runs of instructions that lead from the producer to the consumer, both included. Empty if
  // the two ran in different waves.
  struct Run {
    isa::InstructionIndex begin, end;
  };
  std::vector<Run> path;
  // A sentence on the cause, where the kind and the operands do not tell it.
  std::string explanation;
  std::optional<Occurrence> occurrence;
};

// Something that could not be modelled, which makes the kernel inconclusive.
struct Gap {
  std::string reason;
  std::optional<isa::InstructionIndex> at;
};

struct Findings {
  // At most one per kind, producer and consumer.
  std::vector<Finding> findings;
  std::vector<Gap> gaps;
};

}  // namespace wavegate::finding
