// The pattern, from LLVM's fixVALUPartialForwardingHazard:
//
//   VALU writes a        at most two VALU instructions lie between this write and that of b
//   SALU writes EXEC
//   VALU writes b
//   VALU reads a and b   at most four lie between the write of b and this
#include <algorithm>
#include <array>
#include <bit>

#include "analyzers/isa/wait_states.h"
#include "analyzers/static/waits/checks.h"

namespace wavegate::waits {
namespace {

using isa::Instruction;
using isa::RegisterRange;

constexpr int kCandidates = 3;
constexpr int kMostBetweenWriteAndRead = 4;

RegisterRange VgprResult(const Instruction& instruction) {
  for (const isa::RegisterAccess& access : instruction.accesses) {
    if ((access.roles & isa::kVgprResult) != 0) return access.reg;
  }
  return {};
}

class ForwardingTracker final : public paths::Tracker {
 public:
  explicit ForwardingTracker(const isa::Target& target) : target_(target) {}

  bool Issues(const paths::Place& place) const override {
    return Is(place.instruction, isa::kValu) && VgprResult(place.instruction).count != 0;
  }
  uint64_t Start(const paths::Place& /*issue*/) const override { return 0; }

  bool Step(const Instruction& producer, uint64_t& state, const paths::Place& place,
            paths::Seen& seen) const override {
    const Instruction& instruction = place.instruction;
    if (Is(instruction, isa::kVectorMemory) || isa::kVaVdst.WaitIn(instruction) == 0) return false;
    auto since = std::bit_cast<Since>(state);
    if (Is(instruction, isa::kValu)) {
      const RegisterRange a = VgprResult(producer);
      if (since.exec_changed && instruction.Reads(a) && ReadsLaterResult(instruction, a, since)) {
        seen.findings.push_back(
            {.kind = finding::Kind::kWaitStates,
             .registers = a,
             .required_instruction = isa::kVaVdst.WaitText(target_, 0),
             .explanation =
                 "In wave64, results from either side of a change to EXEC cannot be forwarded together.",
             .rule = "partial forwarding"});
        return false;
      }
      if (instruction.Writes(a)) return false;
      if (const RegisterRange b = VgprResult(instruction); since.exec_changed && since.valus < kCandidates) {
        since.later[since.valus] = {static_cast<uint8_t>(b.first - isa::kVgpr0),
                                    static_cast<uint8_t>(b.count)};
      }
      ++since.valus;
    } else if (Is(instruction, isa::kWritesScalar) && instruction.Writes({isa::kExec, 2})) {
      since.exec_changed = true;
    }
    state = std::bit_cast<uint64_t>(since);
    return since.valus < kCandidates + (since.exec_changed ? kMostBetweenWriteAndRead + 1 : 0);
  }

 private:
  struct Since {
    struct Result {
      uint8_t vgpr, count;
    };
    uint8_t valus;
    bool exec_changed;
    // What each of the first VALU instructions wrote, if it came after the change to EXEC.
    std::array<Result, kCandidates> later;
  };

  // As in LLVM, the two halves of one wide operand do not count as two results.
  static bool ReadsLaterResult(const Instruction& instruction, RegisterRange a, const Since& since) {
    for (int i = 0; i < kCandidates; ++i) {
      const RegisterRange b{static_cast<isa::Register>(isa::kVgpr0 + since.later[i].vgpr),
                            since.later[i].count};
      const auto reads_b_alone = [&](const isa::RegisterAccess& access) {
        return access.mode == isa::RegisterAccess::kRead && access.reg.Overlaps(b) && !access.reg.Overlaps(a);
      };
      if (b.count != 0 && since.valus - (i + 1) <= kMostBetweenWriteAndRead &&
          std::ranges::any_of(instruction.accesses, reads_b_alone)) {
        return true;
      }
    }
    return false;
  }

  const isa::Target& target_;
};

}  // namespace

void CheckPartialForwarding(paths::Search& search, finding::Findings& out) {
  const isa::Program& program = *search.graph().program;
  if (program.target.has().partial_forwarding_hazard && program.wave_size == 64)
    search.Run(ForwardingTracker(program.target), out);
}

}  // namespace wavegate::waits
