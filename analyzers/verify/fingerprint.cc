#include "analyzers/verify/fingerprint.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "analyzers/verify/text.h"

namespace wavegate::verify {
namespace {

constexpr size_t kFingerprintDigits = 16;

// A scalar instruction's constants may be distances in the code or counts of a wait, so they are left out.
std::string StableText(const isa::Instruction& instruction) {
  if (instruction.family != isa::Family::kScalarAlu) return instruction.text;
  std::string text = instruction.mnemonic;
  for (const isa::Operand& operand : instruction.operands) {
    if (operand.IsRegister()) absl::StrAppend(&text, " ", isa::RegisterName(operand.reg));
  }
  return text;
}

}  // namespace

Fingerprinter::Fingerprinter(const isa::Program& program) : program_(program) {
  absl::flat_hash_map<const isa::Instruction*, std::vector<isa::InstructionIndex>*> by_instruction;
  for (isa::InstructionIndex index = 0; index < program.size(); ++index) {
    std::vector<isa::InstructionIndex>*& places = by_instruction[&program[index]];
    if (places == nullptr) places = &places_[StableText(program[index])];
    places->push_back(index);
  }
}

std::string Fingerprinter::Fingerprint(const finding::Finding& finding) const {
  const auto count_before = [&](const std::string& text, isa::InstructionIndex index) {
    const std::vector<isa::InstructionIndex>& places = places_.at(text);
    return std::ranges::lower_bound(places, index) - places.begin();
  };
  const std::string consumer = StableText(program_[finding.consumer]);
  std::string identity = absl::StrCat(std::string(finding::KindName(finding.kind)), "\n", consumer, "\n");
  auto consumer_number = count_before(consumer, finding.consumer);
  if (finding.producer) {
    const std::string producer = StableText(program_[*finding.producer]);
    absl::StrAppend(&identity, producer, "\n", count_before(producer, *finding.producer), "\n");
    // Counted from the producer, so that a copy of the consumer ahead of both does not matter.
    consumer_number -= count_before(consumer, *finding.producer);
  }
  absl::StrAppend(&identity, consumer_number);
  return Sha256(identity).substr(0, kFingerprintDigits);
}

}  // namespace wavegate::verify
