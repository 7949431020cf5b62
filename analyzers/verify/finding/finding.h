// What an analysis reports, in terms of instruction indices. verify/ turns it into the report's evidence.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "analyzers/isa/program.h"
#include "common/kinds/finding_kinds.h"
#include "common/kinds/gap_causes.h"

namespace wavegate::finding {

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
  Kind kind{};
  Severity severity = InfoOf(kind).severity;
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
  // Whether the explanation says what to do, so that the kind's advice would add nothing.
  bool explains_fix = false;
  // Tells apart the rules that give one kind of warning.
  std::string_view rule;
  std::optional<Occurrence> occurrence;
  // What the path needs of the kernel's arguments, such as "K = 0". Empty if nothing is known.
  std::string condition;
};

// Findings with one key are one finding. Reports list them in this order.
using Key = std::tuple<isa::InstructionIndex, std::optional<isa::InstructionIndex>, Kind>;
inline Key KeyOf(const Finding& finding) { return {finding.consumer, finding.producer, finding.kind}; }

// Makes `kept` stand for `other` too, which has its key. The evidence is that of the graver one, or else of
// `kept`, and the wait serves both.
void Merge(Finding& kept, Finding other);

// Something that could not be modelled, which makes the kernel inconclusive.
struct Gap {
  Cause cause;
  std::string reason;
  std::optional<isa::InstructionIndex> at;
};

struct Findings {
  // At most one per kind, producer and consumer.
  std::vector<Finding> findings;
  std::vector<Gap> gaps;
};

}  // namespace wavegate::finding
