#include "analyzers/emulator/core/compiled_code.h"

#include <algorithm>

#include "analyzers/isa/banks.h"

namespace wavegate::emulator {
namespace {

using isa::RegisterAccess;

constexpr uint32_t kShortestBlock = 3;
constexpr uint32_t kLongestBlock = 32;

bool IsAlwaysHeard(const isa::Instruction& instruction) {
  return instruction.is_wait || instruction.event != isa::Event::kNone ||
         instruction.memory != isa::MemoryAction::kNone;
}

// It changes only registers that it names: not the mode, the wave's state or where it goes next.
bool IsArithmetic(const isa::Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  return (opcode == Opcode::kCompute || opcode == Opcode::kMatrixMultiply || opcode == Opcode::kNop ||
          opcode == Opcode::kDelayAlu) &&
         instruction.flow == isa::Flow::kNext && instruction.barrier == isa::Barrier::kNone &&
         instruction.indexed_slots == 0 && !IsAlwaysHeard(instruction);
}

// Whether, with every lane active, nothing is left of what the registers held.
bool Overwrites(const isa::Instruction& instruction, const RegisterAccess& result) {
  const auto overlaps = [&](const RegisterAccess& other) { return other.reg.Overlaps(result.reg); };
  return result.mode != RegisterAccess::kRead && result.halves == isa::kBothHalves &&
         instruction.encoding != isa::Encoding::kDpp && instruction.opcode() != Opcode::kWriteLane &&
         result.reg.first / 64 == (result.reg.end() - 1) / 64 &&
         std::ranges::count_if(instruction.accesses, overlaps) == 1;
}

}  // namespace

OpPointer CompileOp(Compiler compiler, const Decoding& decoding) {
  const isa::Instruction& instruction = decoding.in;
  OpPointer op = compiler(decoding);
  for (const RegisterAccess& access : instruction.accesses) {
    if (op->overwritten.count == 0 && Overwrites(instruction, access)) {
      op->overwritten = access.reg;
      op->touched.SetOverwritten(access.reg);
    } else if (!op->touched.Add(access.reg)) {
      op->is_wide = true;
    }
  }
  op->instruction = &instruction;
  op->always_heard = op->is_wide || IsAlwaysHeard(instruction);
  op->ends_code = !decoding.program().FallsThrough(decoding.index);
  op->is_indexed = instruction.indexed_slots != 0;
  op->goes_straight_on = IsArithmetic(instruction) && !op->ends_code && !op->is_wide;
  op->only_waits = instruction.opcode() == Opcode::kWait && instruction.accesses.empty() && !op->ends_code;
  return op;
}

CompiledCode::~CompiledCode() {
  for (Op* op : ops_) {
    if (op != nullptr) std::destroy_at(op);
  }
}

const Op& CompiledCode::OpFor(Compiler compiler, const Decoding& decoding, uint32_t banks) {
  const isa::Program& program = decoding.program();
  const std::scoped_lock lock(mutex_);
  if (ops_.empty()) {
    ops_.resize(program.size());
    is_loop_head_.resize(program.size());
    for (isa::InstructionIndex index = 0; index < program.size(); ++index) {
      if (program[index].branch_offset >= 0) continue;
      if (const auto target = program.BranchTarget(index)) is_loop_head_[*target] = true;
    }
  }
  Op*& op = ops_[decoding.index];
  if (op == nullptr) {
    const isa::Instruction& lasting = banks == 0 ? decoding.in : banked_.emplace_back(decoding.in);
    op = CompileOp(compiler, {lasting, decoding.index, program, decoding.registers, decoding.simd})
             ->MoveInto(memory_);
    op->banks = banks;
    op->block = BlockAt(program, decoding.index, banks);
  }
  return *op;
}

const Block* CompiledCode::BlockAt(const isa::Program& program, isa::InstructionIndex first, uint32_t banks) {
  const bool follows_arithmetic = first > 0 && IsArithmetic(program[first - 1]);
  if (follows_arithmetic && !is_loop_head_[first] && first % kLongestBlock != 0) return nullptr;
  Block block;
  for (isa::InstructionIndex next = first; IsArithmetic(program[next]) && program.FallsThrough(next);) {
    Footprint touched = block.touched;
    const auto add = [&](const RegisterAccess& access) { return touched.Add(access.reg); };
    const bool fits = banks == 0 ? std::ranges::all_of(program[next].accesses, add)
                                 : std::ranges::all_of(
                                       isa::WithBanks(program[next], isa::BanksInMode(banks)).accesses, add);
    if (!fits) break;
    block = {touched, ++next - first};
    if (is_loop_head_[next] || next % kLongestBlock == 0) break;
  }
  if (block.length < kShortestBlock) return nullptr;
  return new (memory_.allocate(sizeof block, alignof(Block))) Block(block);
}

}  // namespace wavegate::emulator
