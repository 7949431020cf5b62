// Stands between LLVM's generic assembly parser and its AMDGPU one, to see every statement. Internal to mc/.
//
// It notes where each statement's bytes go, serves .include from memory, bounds repeat counts, and takes
// over the instructions of a target that LLVM lacks.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analyzers/input/mc/assembler.h"
#include "analyzers/input/mc/line_tracker.h"
#include "analyzers/input/mc/toolchain.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace llvm {
class MCAssembler;
class MCFragment;
}  // namespace llvm

namespace wavegate::mc {

class StatementParser : public llvm::MCTargetAsmParser {
 public:
  // Installs itself in `parser`, and fills in `assembly`'s files and macro calls as they come.
  StatementParser(const Toolchain& toolchain, const AssemblerOptions& options, llvm::MCAsmParser& parser,
                  Assembly& assembly);

  // After the first error nothing more is worth parsing.
  void SkipTheRest() { skipping_ = true; }
  bool passed_limit() const { return passed_limit_; }
  size_t statements_seen() const { return statements_.size(); }
  // The statements that emitted code, once `assembler` has written the object.
  std::vector<Statement> TakeStatements(const llvm::MCAssembler& assembler);

  bool parseInstruction(llvm::ParseInstructionInfo& info, llvm::StringRef name, llvm::SMLoc at,
                        llvm::OperandVector& operands) override;
  bool matchAndEmitInstruction(llvm::SMLoc at, unsigned& opcode, llvm::OperandVector& operands,
                               llvm::MCStreamer& out, uint64_t& error, bool inline_asm) override;
  llvm::ParseStatus parseDirective(llvm::AsmToken directive) override;

  bool parsePrimaryExpr(const llvm::MCExpr*& result, llvm::SMLoc& end) override {
    return amdgpu_->parsePrimaryExpr(result, end);
  }
  bool parseRegister(llvm::MCRegister& reg, llvm::SMLoc& start, llvm::SMLoc& end) override {
    return amdgpu_->parseRegister(reg, start, end);
  }
  llvm::ParseStatus tryParseRegister(llvm::MCRegister& reg, llvm::SMLoc& start, llvm::SMLoc& end) override {
    return amdgpu_->tryParseRegister(reg, start, end);
  }
  void convertToMapAndConstraints(unsigned kind, const llvm::OperandVector& operands) override {
    amdgpu_->convertToMapAndConstraints(kind, operands);
  }
  void onBeginOfFile() override { amdgpu_->onBeginOfFile(); }
  void onEndOfFile() override { amdgpu_->onEndOfFile(); }

 private:
  struct PendingStatement {
    const llvm::MCFragment* fragment;
    Statement statement;  // Its offset is within the fragment.
  };

  void NoteStatement();
  void RewindTo(llvm::SMLoc at);
  bool EmitForeign(llvm::SMLoc at);
  llvm::ParseStatus CheckTarget();
  llvm::ParseStatus PrepareInclude();
  llvm::ParseStatus CheckRepeatCount(llvm::StringRef directive);

  const AssemblerOptions& options_;
  Assembly& assembly_;
  std::unique_ptr<llvm::MCTargetAsmParser> amdgpu_;
  llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> includes_;
  LineTracker lines_;
  std::vector<PendingStatement> statements_;
  llvm::StringRef statement_buffer_;
  bool statement_done_ = false;
  bool skipping_ = false;
  bool passed_limit_ = false;
};

}  // namespace wavegate::mc
