// Names a finding so that it can be recognised in another version of its kernel.
//
// A fingerprint hashes the kind and the text of the two instructions, and no address. Where a kernel has
// the same text more than once, it adds which of those instructions are meant. That count ignores other
// instructions and other findings, so editing or fixing those changes nothing.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analyzers/isa/program.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::verify {

class Fingerprinter {
 public:
  // `program` must outlive it. Not thread-safe.
  explicit Fingerprinter(const isa::Program& program);

  // Differs between any two findings that differ in kind, producer or consumer.
  std::string Fingerprint(const finding::Finding& finding) const;

 private:
  // Where the instructions with the same stable text occur.
  const std::vector<isa::InstructionIndex>& PlacesOf(const isa::Instruction& instruction) const;

  const isa::Program& program_;
  // By stable text. It is filled a mnemonic at a time, since findings name only a few.
  mutable std::unordered_map<std::string, std::vector<isa::InstructionIndex>> places_;
};

}  // namespace wavegate::verify
