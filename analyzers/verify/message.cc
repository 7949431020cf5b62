#include "analyzers/verify/message.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace wavegate::verify {
namespace {

using absl::StrCat;
using finding::Finding;

std::string Statement(const Finding& finding, const std::string& consumer, const std::string& producer) {
  std::string resource = ResourceName(finding);
  if (resource.empty()) resource = "data";
  const std::string access = StrCat(consumer, finding.consumer_writes ? " writes " : " reads ", resource);
  return absl::StrReplaceAll(
      std::string(InfoOf(finding.kind).sentence),
      {{"{access}", access}, {"{consumer}", consumer}, {"{producer}", producer}, {"{resource}", resource}});
}

}  // namespace

std::string ResourceName(const Finding& finding) {
  switch (finding.space) {
    case finding::Space::kRegister:
      return finding.registers.count == 0 ? "" : isa::RegisterName(finding.registers);
    case finding::Space::kLds:
      return StrCat("LDS byte ", finding.byte);
    case finding::Space::kGlobal:
      if (finding.buffer.empty()) return StrCat("address 0x", absl::Hex(finding.byte));
      return StrCat("byte ", finding.byte, " of ", finding.buffer);
  }
  return "";
}

std::string Message(const Finding& finding, const isa::Program& program) {
  return Message(finding, program[finding.consumer].mnemonic,
                 finding.producer ? program[*finding.producer].mnemonic : "an earlier instruction");
}

std::string Message(const Finding& finding, const std::string& consumer, const std::string& producer) {
  return StrCat(Statement(finding, consumer, producer), finding.explanation.empty() ? "" : " ",
                finding.explanation);
}

std::string RemedyText(const isa::Target& target, const isa::Wait& wait, const std::string& instruction) {
  return StrCat(isa::WaitText(target, wait), wait.Any() && !instruction.empty() ? "\n" : "", instruction);
}

}  // namespace wavegate::verify
