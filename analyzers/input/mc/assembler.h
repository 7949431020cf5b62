// Assembles source text into a relocatable code object, and remembers which line made each instruction.
//
//   absl::StatusOr<mc::Assembly> assembly = mc::Assemble("k.s", text, {.target = target});
//
// It reads no file. LLVM crashes on some inputs, so untrusted text belongs in the sandboxed engine.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/isa/target.h"

namespace wavegate::mc {

struct AssemblerOptions {
  isa::Target target;
  // Empty takes the target's default, or the other size if the source assembles only with that.
  std::optional<int> wave_size;
  // Each is NAME=VALUE.
  std::vector<std::string> defsyms;
  // The text of the file that an .include names. It must outlive the call.
  std::function<std::optional<std::string_view>(std::string_view name)> find_include;
  // The largest count that .rept, .fill and their like may ask for.
  uint64_t max_repeat = uint64_t{1} << 26;
};

// A line of source. Lines count from 1.
struct SourcePosition {
  uint32_t file = 0;  // Index into Assembly::files.
  uint32_t line = 0;
};

inline constexpr uint32_t kNoMacroCall = UINT32_MAX;

struct MacroCall {
  SourcePosition position;
  uint32_t caller = kNoMacroCall;  // The call whose body holds this one.
};

// A statement that emitted code.
struct Statement {
  uint32_t section = 0;  // The ELF section's index.
  uint64_t offset = 0;
  // Where its text stands, which may be the body of a macro or of a .rept.
  SourcePosition position;
  uint32_t macro_call = kNoMacroCall;  // Index into Assembly::macro_calls.
  // On a target that LLVM lacks: an instruction that it cannot encode, with its expressions evaluated.
  // kForeignBytes of filler stand in its place.
  std::string foreign_text;
};

inline constexpr int kForeignBytes = 8;

struct Assembly {
  // For a target that LLVM lacks, its e_flags name isa::Target::StandIn().
  std::string elf;
  int wave_size = 64;
  // The source's name, then each included file as the .include spells it.
  std::vector<std::string> files;
  std::vector<MacroCall> macro_calls;
  std::vector<Statement> statements;  // By section, then offset.
};

// An error in the source is InvalidArgument and names its line. Passing `max_repeat` is ResourceExhausted.
absl::StatusOr<Assembly> Assemble(std::string_view name, std::string_view source,
                                  const AssemblerOptions& options);

}  // namespace wavegate::mc
