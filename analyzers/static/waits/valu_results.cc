// va_vdst counts the VALU instructions that have yet to complete. As in LLVM, that includes those with no
// VGPR result. They complete in order only within one pipeline.
#include <bit>

#include "analyzers/isa/wait_states.h"
#include "analyzers/static/waits/checks.h"
#include "analyzers/static/waits/shared_register.h"

namespace wavegate::waits {
namespace {

using isa::Instruction;
using isa::RegisterRange;

uint32_t PipelineOf(const Instruction& instruction) {
  if (Is(instruction, isa::kXdl | isa::kDotProduct)) return isa::kXdl;
  if (Is(instruction, isa::kTranscendental)) return isa::kTranscendental;
  return instruction.traits & isa::kDoublePrecision;
}

bool WritesVgpr(const Instruction& instruction) {
  return Is(instruction, isa::kValu) &&
         std::ranges::any_of(instruction.accesses, [](const isa::RegisterAccess& access) {
           return (access.roles & isa::kVgprResult) != 0;
         });
}

class ValuResultTracker final : public paths::Tracker {
 public:
  ValuResultTracker(const isa::Target& target, const StaticOptions& options)
      : target_(target), options_(options) {}

  bool Issues(const paths::Place& place) const override {
    return place.mode.expert_scheduling && WritesVgpr(place.instruction);
  }
  uint64_t Start(const paths::Place& issue) const override {
    return std::bit_cast<uint64_t>(Result{issue.mode});
  }

  bool Step(const Instruction& producer, uint64_t& state, const paths::Place& place,
            paths::Seen& seen) const override {
    const Instruction& instruction = place.instruction;
    auto result = std::bit_cast<Result>(state);
    const uint8_t wait = isa::kVaVdst.WaitIn(instruction);
    if (!place.mode.expert_scheduling || (wait < isa::kVaVdst.limit && result.age >= wait)) return false;
    const Operands written{producer, result.mode, isa::kVgprResult};
    if (Is(instruction, isa::kVectorMemory)) return !Report(written, place, result.age, seen);
    if (!Is(instruction, isa::kValu)) return true;

    // The hardware keeps two writes of one register in order, so the younger takes over.
    const Operands used{instruction, place.mode, isa::kVgprResult};
    if (SharedRegisters(written, used) == ResultOf(written)) return false;
    if (PipelineOf(instruction) == PipelineOf(producer) && result.age < isa::kVaVdst.limit) ++result.age;
    state = std::bit_cast<uint64_t>(result);
    return result.age < isa::kVaVdst.limit || !options_.rely_on_back_pressure;
  }

 private:
  struct Result {
    cfg::Mode mode;  // The producer's.
    // Younger results in the same pipeline.
    uint32_t age = 0;
  };

  // Empty for a dual-issue pair, whose two results no one range covers.
  static std::optional<RegisterRange> ResultOf(const Operands& written) {
    if (written.instruction.second) return std::nullopt;
    return SharedRegisters(written, written);
  }

  bool Report(const Operands& written, const paths::Place& place, uint32_t age, paths::Seen& seen) const {
    const RegisterRange read = SharedRegisters(written, {place.instruction, place.mode, isa::kVgprSource});
    const RegisterRange loaded = SharedRegisters(written, {place.instruction, place.mode, isa::kVgprResult});
    if (read.count == 0 && loaded.count == 0) return false;
    const int wait = std::min<int>(age, isa::kVaVdst.limit - 1);
    seen.shortfall = isa::kVaVdst.limit - wait;
    seen.findings.push_back(
        {.kind = read.count != 0 ? finding::Kind::kReadBeforeWait : finding::Kind::kWriteBeforeWait,
         .consumer_writes = read.count == 0,
         .registers = read.count != 0 ? read : loaded,
         .required_instruction = isa::kVaVdst.WaitText(target_, wait),
         .explanation = "In expert scheduling mode, memory instructions do not wait for the VALU."});
    return true;
  }

  const isa::Target& target_;
  const StaticOptions options_;
};

}  // namespace

void CheckValuResults(paths::Search& search, const StaticOptions& options, finding::Findings& out) {
  if (search.graph().HasExpertScheduling())
    search.Run(ValuResultTracker(search.graph().program->target, options), out);
}

}  // namespace wavegate::waits
