// What the timing rules ask of an instruction and of its registers, as bits that are set once, when it is
// parsed.
#pragma once

#include <cstdint>

#include "analyzers/isa/instruction.h"

namespace wavegate::isa {

enum Trait : uint32_t {
  kSalu = 1 << 0,
  kSmem = 1 << 1,
  kValu = 1 << 2,          // Matrix instructions too.
  kVmem = 1 << 3,          // Buffer, global, scratch and FLAT.
  kVectorMemory = 1 << 4,  // VMEM and DS.
  kMatrixUnit = 1 << 5,
  kXdl = 1 << 6,  // A matrix instruction on inputs narrower than f32.
  kSparse = 1 << 7,
  kDoublePrecision = 1 << 8,
  kTranscendental = 1 << 9,
  kDotProduct = 1 << 10,
  kUsesDpp = 1 << 11,
  kPermutesLanes = 1 << 12,
  kReadsOneLane = 1 << 13,
  kIgnoresExec = 1 << 14,  // v_readlane, v_readfirstlane and v_writelane.
  kDivFmas = 1 << 15,
  kFma = 1 << 16,
  kWritesPart = 1 << 17,  // Shifts its result into one half or byte of the register.
  kAccRead = 1 << 18,
  kAccWrite = 1 << 19,
  kValuNop = 1 << 20,
  kHasRegisterOffset = 1 << 21,  // A buffer instruction with an SGPR as its offset.
  kSetreg = 1 << 22,
  kAccessesHwreg = 1 << 23,  // s_setreg and s_getreg.
  kWaitsForAlu = 1 << 24,    // s_wait_alu and s_waitcnt_depctr.
  kSetsMode = 1 << 25,       // Changes what later instructions mean; see cfg::Mode.
  kWritesScalar = 1 << 26,
};

enum Role : uint16_t {
  kVgprResult = 1 << 0,
  kAgprResult = 1 << 1,
  kSgprResult = 1 << 2,  // VCC too.
  kExecResult = 1 << 3,
  kM0Result = 1 << 4,
  kVgprSource = 1 << 5,
  kAgprSource = 1 << 6,
  kScalarValue = 1 << 7,  // A scalar operand, other than a lane mask.
  kLaneMask = 1 << 8,     // A carry-in, or the selector of v_cndmask or v_div_fmas.
  kLaneSelect = 1 << 9,
  kFactor = 1 << 10,  // A source of a matrix or dot instruction, other than its accumulator.
  kAccumulator = 1 << 11,
  kWideData = 1 << 12,  // More than 64 bits that VMEM stores.
  kImplicitM0 = 1 << 13,
  kImplicitExec = 1 << 14,

  kVectorResult = kVgprResult | kAgprResult,
  kVectorSource = kVgprSource | kAgprSource,
};

// Whether the instruction has any of `traits`.
inline bool Is(const Instruction& instruction, uint32_t traits) { return (instruction.traits & traits) != 0; }

// Sets the traits, the roles, and the passes and wait states of an instruction that has its accesses.
void AssignTraits(const Target& target, Instruction& instruction);

}  // namespace wavegate::isa
