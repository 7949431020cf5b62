#include "analyzers/verify/fingerprint.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"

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

Fingerprinter::Fingerprinter(const isa::Program& program) : program_(program) {}

const std::vector<isa::InstructionIndex>& Fingerprinter::PlacesOf(const isa::Instruction& instruction) const {
  const std::string text = StableText(instruction);
  if (const auto found = places_.find(text); found != places_.end()) return found->second;
  for (isa::InstructionIndex index = 0; index < program_.size(); ++index) {
    const isa::Instruction& other = program_[index];
    if (other.family == instruction.family && other.operation == instruction.operation) {
      places_[StableText(other)].push_back(index);
    }
  }
  return places_[text];
}

std::string Fingerprinter::Fingerprint(const finding::Finding& finding) const {
  const auto count_before = [&](isa::InstructionIndex like, isa::InstructionIndex index) {
    const std::vector<isa::InstructionIndex>& places = PlacesOf(program_[like]);
    return std::ranges::lower_bound(places, index) - places.begin();
  };
  const std::string consumer = StableText(program_[finding.consumer]);
  std::string identity = absl::StrCat(std::string(InfoOf(finding.kind).name), "\n", consumer, "\n");
  auto consumer_number = count_before(finding.consumer, finding.consumer);
  if (finding.producer) {
    const std::string producer = StableText(program_[*finding.producer]);
    absl::StrAppend(&identity, producer, "\n", count_before(*finding.producer, *finding.producer), "\n");
    // Counted from the producer, so that a copy of the consumer ahead of both does not matter.
    consumer_number -= count_before(finding.consumer, *finding.producer);
  }
  absl::StrAppend(&identity, consumer_number);
  return Sha256::Of(identity).substr(0, kFingerprintDigits);
}

}  // namespace wavegate::verify
