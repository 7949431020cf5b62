// The LLVM objects that decoding and assembly both need. Internal to mc/.
#pragma once

#include <memory>

#include "analyzers/isa/target.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"

namespace wavegate::mc {

struct Toolchain {
  // The target's processor must have an `elf_machine`: LLVM ends the process on a name it does not know.
  Toolchain(const isa::Target& target, int wave_size);

  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::Target& backend;
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> syntax;
  std::unique_ptr<llvm::MCInstrInfo> opcodes;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
};

}  // namespace wavegate::mc
