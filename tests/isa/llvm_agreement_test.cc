// Holds the registers that ParseInstruction derives from names against LLVM's description of each opcode.
// Seeded noise is decoded to get an instance of nearly every opcode.
#include <gtest/gtest.h>

#include <array>
#include <bitset>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analyzers/input/mc/toolchain.h"
#include "analyzers/isa/parse.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/Support/raw_ostream.h"
#include "opcode_noise.h"

namespace wavegate::isa {
namespace {

using Registers = std::bitset<kRegisters>;

Registers SetOf(RegisterRange range) { return ~(~Registers() << range.count) << range.first; }

struct Effects {
  Registers reads, writes;
};

class LlvmAgreement : public testing::TestWithParam<const char*> {
 protected:
  // One instance of each opcode, by its text.
  std::map<std::string, llvm::MCInst> Instances() {
    const std::unique_ptr<llvm::MCDisassembler> disassembler(
        llvm_.backend.createMCDisassembler(*llvm_.subtarget, context_));
    OpcodeNoise noise;
    std::map<std::string, llvm::MCInst> instances;
    std::set<unsigned> seen;
    for (int attempt = 0; attempt < 1'000'000; ++attempt) {
      std::array<uint32_t, 5> words{};
      std::ranges::copy(noise.Next(), words.begin());
      llvm::MCInst decoded;
      uint64_t size = 0;
      const llvm::ArrayRef bytes(reinterpret_cast<const uint8_t*>(words.data()), sizeof(words));
      if (disassembler->getInstruction(decoded, size, bytes, 0, llvm::nulls()) !=
              llvm::MCDisassembler::Success ||
          seen.contains(decoded.getOpcode()) || !NamesOnlyOrdinaryRegisters(decoded)) {
        continue;
      }
      std::string text;
      llvm::raw_string_ostream stream(text);
      printer_->printInst(&decoded, 0, "", *llvm_.subtarget, stream);
      if (text.find("/*") != std::string::npos) continue;  // LLVM's remark on an invalid operand.
      seen.insert(decoded.getOpcode());
      instances.emplace(llvm::StringRef(text).trim(), decoded);
    }
    return instances;
  }

  Effects LlvmEffects(const llvm::MCInst& instruction) {
    const llvm::MCInstrDesc& description = llvm_.opcodes->get(instruction.getOpcode());
    Effects effects;
    for (unsigned i = 0; i < instruction.getNumOperands(); ++i) {
      if (!instruction.getOperand(i).isReg()) continue;
      (i < description.getNumDefs() ? effects.writes : effects.reads) |=
          Named(instruction.getOperand(i).getReg());
    }
    for (const llvm::MCRegister reg : description.implicit_defs()) effects.writes |= Named(reg);
    for (const llvm::MCRegister reg : description.implicit_uses()) effects.reads |= Named(reg);
    return effects;
  }

  const Target target_ = *ParseTarget(GetParam());

 private:
  // Empty for a register that no analysis follows, such as MODE.
  Registers Named(llvm::MCRegister reg) {
    const auto [found, is_new] = named_.try_emplace(reg.id());
    if (!is_new || !reg.isValid()) return found->second;
    static const std::map<std::string, RegisterRange> kSpecial = {
        {"SCC", {kScc, 1}},   {"VCC", {kVcc, 2}},      {"VCC_LO", {kVcc, 1}},
        {"EXEC", {kExec, 2}}, {"EXEC_LO", {kExec, 1}}, {"M0", {kM0, 1}}};
    static const std::map<std::string, Register> kFiles = {
        {"SGPR", kSgpr0}, {"VGPR", kVgpr0}, {"AGPR", kAgpr0}};
    const std::string name = llvm_.registers->getName(reg);
    if (kSpecial.contains(name)) return found->second = SetOf(kSpecial.at(name));
    // A tuple is named like VGPR4_VGPR5, and a half like VGPR4_LO16.
    for (const llvm::StringRef part : llvm::split(name, '_')) {
      const auto file = kFiles.find(part.take_front(4).str());
      int number = 0;
      if (file != kFiles.end() && llvm::to_integer(part.drop_front(4), number))
        found->second.set(file->second + number);
    }
    return found->second;
  }

  bool NamesOnlyOrdinaryRegisters(const llvm::MCInst& instruction) {
    return std::ranges::all_of(instruction, [&](const llvm::MCOperand& operand) {
      return operand.isImm() || (operand.isReg() && Named(operand.getReg()).any());
    });
  }

  mc::Toolchain llvm_{target_, target_.DefaultWaveSize()};
  llvm::MCContext context_{llvm_.triple, llvm_.syntax.get(), llvm_.registers.get(), llvm_.subtarget.get()};
  const std::unique_ptr<llvm::MCInstPrinter> printer_{
      llvm_.backend.createMCInstPrinter(llvm_.triple, 0, *llvm_.syntax, *llvm_.opcodes, *llvm_.registers)};
  std::map<unsigned, Registers> named_;
};

std::string Names(const Registers& registers) {
  std::string names;
  for (Register reg = 0; reg < kRegisters; ++reg) {
    if (registers[reg]) names += RegisterName({reg, 1}) + " ";
  }
  return names;
}

// Where LLVM's description is not the hardware's behaviour.
Registers Disputed(const Instruction& instruction) {
  const std::string& name = instruction.mnemonic;
  // LLVM has every DS opcode read M0, which bounded LDS addresses before gfx9.
  if (instruction.family == Family::kLds && name.find("addtid") == std::string::npos) return SetOf({kM0, 1});
  // It has the whole data operand as the result, of which only the first half is.
  if (name.find("atomic_cmpswap") != std::string::npos && instruction.Reads(instruction.operands[0].reg)) {
    return SetOf(instruction.operands[0].reg);
  }
  // It lists the base of an indexed write as a source, and s_setvskip among the comparisons.
  if ((instruction.indexed_slots >> kDestination & 1) != 0) return SetOf(instruction.operands[0].reg);
  if (name == "s_setvskip") return SetOf({kScc, 1});
  // Its decoder ties the second accumulator of a dual-issue pair to the destination's neighbour.
  if (!instruction.second) return {};
  return SetOf({static_cast<Register>(instruction.second->operands[0].reg.first ^ 1), 1});
}

TEST_P(LlvmAgreement, EveryOpcodeTouchesTheRegistersThatLlvmSays) {
  const std::map<std::string, llvm::MCInst> instances = Instances();
  EXPECT_GT(instances.size(), 2300);
  for (const auto& [text, decoded] : instances) {
    const Instruction parsed = ParseInstruction(text, 4, target_, target_.DefaultWaveSize());
    if (parsed.family == Family::kUnsupported) continue;
    EXPECT_NE(parsed.family, Family::kUnknown) << text;
    Effects ours;
    for (const RegisterAccess& access : parsed.accesses) {
      (access.mode == RegisterAccess::kRead ? ours.reads : ours.writes) |= SetOf(access.reg);
    }
    const Effects theirs = LlvmEffects(decoded);
    // LLVM names the implicit masks in full even in wave32.
    Registers compared = ~Registers();
    if (target_.DefaultWaveSize() == 32) compared &= ~(SetOf({kVcc + 1, 1}) | SetOf({kExec + 1, 1}));
    compared &= ~Disputed(parsed);
    EXPECT_EQ(Names((ours.writes ^ theirs.writes) & compared), "") << "are written by " << text;
    // Reading a pending register and writing it are both errors, and LLVM is not consistent on whether a
    // destination is read too. No load can fill EXEC.
    compared &= ~(ours.writes | SetOf({kExec, 2}));
    EXPECT_EQ(Names((ours.reads ^ theirs.reads) & compared), "") << "are read by " << text;
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, LlvmAgreement,
                         testing::Values("gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030",
                                         "gfx1151", "gfx1201", "gfx1250"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace wavegate::isa
