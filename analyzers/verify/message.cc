#include "analyzers/verify/message.h"

#include "absl/strings/str_cat.h"

namespace wavegate::verify {
namespace {

using absl::StrCat;
using finding::Finding;
using finding::Kind;

std::string Statement(const Finding& finding, const isa::Program& program) {
  const std::string& consumer = program[finding.consumer].mnemonic;
  const std::string producer =
      finding.producer ? program[*finding.producer].mnemonic : "an earlier instruction";
  std::string resource = ResourceName(finding);
  if (resource.empty()) resource = "data";
  const std::string access = StrCat(consumer, finding.consumer_writes ? " writes " : " reads ", resource);
  switch (finding.kind) {
    case Kind::kReadBeforeWait:
      return StrCat(consumer, " reads ", resource, " before ", producer, " is known to have written it.");
    case Kind::kWriteBeforeWait:
      return StrCat(consumer, " writes ", resource, " while ", producer, " may still overwrite it.");
    case Kind::kPartialRegister:
      return StrCat(access, " while ", producer, " is still loading another part of it.");
    case Kind::kBackPressure:
      return StrCat(access, " with no wait for ", producer, "; only a full counter has completed it.");
    case Kind::kSourceOverwritten:
      return StrCat(consumer, " overwrites ", resource, ", which ", producer, " may still read.");
    case Kind::kWaitStates:
      return StrCat(consumer, " follows ", producer, " too closely.");
    case Kind::kBarrierNotAwaited:
      return StrCat("The wave reaches ", consumer,
                    " without having waited for the barrier that it signalled.");
    case Kind::kPendingAtEnd:
      return StrCat("The wave ends while ", producer, " is still in flight.");
    case Kind::kLdsRace:
    case Kind::kGlobalRace:
      return StrCat(access, ", and nothing orders it with ", producer, ".");
    case Kind::kLdsUninitialized:
      return StrCat(consumer, " reads ", resource, ", which nothing has written.");
    case Kind::kOutOfBounds:
      return StrCat(access, ", which is out of bounds.");
    case Kind::kStaleHandoff:
      return StrCat(access, " and may not see what ", producer, " stored from another workgroup.");
    case Kind::kDeadlock:
      return StrCat("A wave never gets past ", consumer, ".");
    case Kind::kOutputUnwritten:
      return StrCat("The kernel ends without writing ", resource, ".");
  }
  return "";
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
  return StrCat(Statement(finding, program), finding.explanation.empty() ? "" : " ", finding.explanation);
}

std::string RemedyText(const isa::Target& target, const isa::Wait& wait, const std::string& instruction) {
  return StrCat(isa::WaitText(target, wait), wait.Any() && !instruction.empty() ? "\n" : "", instruction);
}

}  // namespace wavegate::verify
