#include "analyzers/verify/inspect/patterns.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace wavegate::inspect {
namespace {

using isa::Family;
using isa::Instruction;
using Matcher = std::function<bool(const Instruction&)>;

bool IsGlobalMemory(const Instruction& instruction) {
  return instruction.family == Family::kBuffer || instruction.family == Family::kGlobal ||
         instruction.family == Family::kFlat || instruction.family == Family::kTensor;
}

bool Moves128Bits(const Instruction& instruction) {
  return IsGlobalMemory(instruction) && instruction.operation->data.bytes == 16;
}

struct Class {
  std::string_view name;
  bool (*holds)(const Instruction&);
};

// An instruction belongs to the first that holds it.
constexpr auto kClasses = std::to_array<Class>({
    {"unknown", [](const Instruction& i) { return i.family == Family::kUnknown; }},
    {"matrix", [](const Instruction& i) { return i.family == Family::kMatrix; }},
    {"vector-alu", [](const Instruction& i) { return i.family == Family::kVectorAlu; }},
    {"lds", [](const Instruction& i) { return i.family == Family::kLds; }},
    {"global-memory", IsGlobalMemory},
    {"scratch", [](const Instruction& i) { return i.family == Family::kScratch; }},
    {"scalar-memory", [](const Instruction& i) { return i.family == Family::kScalarMemory; }},
    {"wait", [](const Instruction& i) { return i.opcode() == isa::Opcode::kWait; }},
    {"nop",
     [](const Instruction& i) {
       return i.opcode() == isa::Opcode::kNop || i.opcode() == isa::Opcode::kDelayAlu;
     }},
    {"barrier", [](const Instruction& i) { return i.barrier != isa::Barrier::kNone; }},
    {"branch", [](const Instruction& i) { return i.flow != isa::Flow::kNext; }},
    {"scalar-alu", [](const Instruction& i) { return i.family == Family::kScalarAlu; }},
    {"other", [](const Instruction&) { return true; }},
});

// These cut across the classes above.
constexpr auto kFeatures = std::to_array<Class>({
    {"direct-to-lds", [](const Instruction& i) { return i.memory == isa::MemoryAction::kLoadToLds; }},
    {"load-128",
     [](const Instruction& i) { return Moves128Bits(i) && i.memory != isa::MemoryAction::kStore; }},
    {"store-128",
     [](const Instruction& i) { return Moves128Bits(i) && i.memory == isa::MemoryAction::kStore; }},
    {"atomic", [](const Instruction& i) { return i.memory == isa::MemoryAction::kAtomic; }},
});

Matcher MatcherFor(const std::string& pattern) {
  if (const auto feature = std::ranges::find(kFeatures, pattern, &Class::name); feature != kFeatures.end())
    return feature->holds;
  if (std::ranges::count(kClasses, pattern, &Class::name) != 0)
    return [pattern](const Instruction& instruction) { return ClassOf(instruction) == pattern; };
  if (pattern.find_first_of("*?") == std::string::npos)
    return [pattern](const Instruction& instruction) {
      return strcasestr(instruction.text.c_str(), pattern.c_str()) != nullptr;
    };
  return [pattern](const Instruction& instruction) {
    const auto matches = [&](const std::string& text) {
      return fnmatch(pattern.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
    };
    return matches(instruction.mnemonic) || matches(instruction.text) ||
           (instruction.second != nullptr && matches(instruction.second->mnemonic));
  };
}

}  // namespace

std::string ClassOf(const Instruction& instruction) {
  return std::string(
      std::ranges::find_if(kClasses, [&](const Class& c) { return c.holds(instruction); })->name);
}

absl::Status CheckPatterns(const v1::InspectOptions& options) {
  for (const auto* patterns : {&options.expect(), &options.forbid()}) {
    for (const std::string& pattern : *patterns) {
      if (pattern.find_first_of("|^$+\\") == std::string::npos && !absl::StrContains(pattern, ".*")) continue;
      return absl::InvalidArgumentError(
          "the pattern '" + pattern + "' looks like a regular expression; write a glob, such as 'v_mfma_*'");
    }
  }
  return absl::OkStatus();
}

v1::Expectation Evaluate(const std::string& typed, bool forbidden, const Subject& subject) {
  const std::string pattern = absl::AsciiStrToLower(typed);
  const Matcher matches = MatcherFor(pattern);
  v1::Expectation out;
  out.set_pattern(typed);
  out.set_forbidden(forbidden);
  bool read_in_full = subject.code_object.OmissionsIn(subject.kernel).empty();
  for (isa::InstructionIndex i = 0; i < subject.program.size(); ++i) {
    read_in_full &= subject.program[i].family != Family::kUnknown;
    if (!matches(subject.program[i])) continue;
    if (out.matches() == 0) *out.mutable_first_match() = subject.locate(i);
    out.set_matches(out.matches() + 1);
  }
  // Before gfx942, scratch is reached by buffer instructions that look like any other.
  const isa::KernelDescriptor& descriptor = subject.kernel.descriptor;
  const bool present = out.matches() > 0 ||
                       (pattern == "scratch" && (descriptor.scratch_bytes > 0 || descriptor.dynamic_stack));
  if (pattern == "scratch" && !subject.kernel.has_descriptor) {
    read_in_full &= subject.program.target.has().architected_scratch;
  }
  out.set_outcome(!present && !read_in_full ? v1::Expectation::UNDECIDED
                  : present == forbidden    ? v1::Expectation::FAILED
                                            : v1::Expectation::MET);
  return out;
}

}  // namespace wavegate::inspect
