#include "analyzers/emulator/core/machine.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace wavegate::emulator {
namespace {

using isa::Family;

// A loop that only happens to read one value again and again is over long before this.
constexpr uint32_t kRepeatsThatShowWaiting = 1024;

void Relocate(isa::Instruction& instruction, uint8_t slots, uint32_t distance) {
  for (isa::RegisterAccess& access : instruction.accesses) {
    if (access.operand == isa::RegisterAccess::kImplicit || (slots >> access.slot & 1) == 0) continue;
    if (instruction.IsVector() && !isa::IsVector(access.reg.first)) continue;
    const int file_end = isa::IsVector(access.reg.first) ? (access.reg.first / 256 + 1) * 256 : isa::kM0;
    if (access.reg.end() + uint64_t{distance} > static_cast<uint64_t>(file_end)) {
      throw Unmodelled{finding::Cause::kReplayStopped, "M0 indexes past the end of the register file"};
    }
    access.reg.first += distance;
    instruction.operands[access.operand].reg.first = access.reg.first;
  }
  instruction.indexed_slots = 0;
}

}  // namespace

Machine::Machine(const Dispatch& dispatch, const Memory& memory, const Segments& segments, Listener& listener,
                 Compiler compiler, Simd simd, Conditions conditions)
    : dispatch_(dispatch),
      memory_(memory),
      segments_(segments),
      own_listener_(listener),
      listener_(&listener),
      conditions_(std::move(conditions)),
      compiler_(compiler),
      simd_(simd),
      registers_(dispatch),
      ops_(dispatch.program->size()) {}

OpPointer Machine::Compile(const isa::Instruction& instruction, const Wave& wave) const {
  Footprint touched;
  bool fits = true;
  for (const isa::RegisterAccess& access : instruction.accesses) {
    if (!registers_.Holds(access.reg)) {
      listener_->Report(
          {.kind = finding::Kind::kOutOfBounds,
           .consumer = wave.pc,
           .consumer_writes = access.mode != isa::RegisterAccess::kRead,
           .registers = access.reg,
           .explanation = absl::StrCat("The kernel descriptor allocates ",
                                       dispatch_.descriptor.vector_registers, " vector registers."),
           .occurrence = {{.consumer = wave.id()}}});
      throw Halt{};
    }
    for (int reg = access.reg.first; reg < access.reg.end(); ++reg) fits = touched.Add(reg) && fits;
  }
  OpPointer op = compiler_({instruction, wave.pc, dispatch_, registers_, simd_});
  op->instruction = &instruction;
  op->always_heard = !fits || instruction.is_wait || instruction.event != isa::Event::kNone ||
                     instruction.memory != isa::MemoryAction::kNone;
  op->is_wide = !fits;
  op->pauses = std::ranges::binary_search(conditions_.pauses, wave.pc);
  op->ends_code = !program().FallsThrough(wave.pc);
  op->is_indexed = instruction.indexed_slots != 0;
  op->touched = touched;
  return op;
}

const Op& Machine::FirstUse(const Wave& wave) {
  ops_[wave.pc] = Compile(program()[wave.pc], wave);
  return *ops_[wave.pc];
}

const Op* Machine::Substitute(const Op& op, const Wave& wave) {
  const isa::Instruction& instruction = *op.instruction;
  if ((wave.mode() & kModeVskip) != 0 && instruction.IsVector()) return nullptr;
  uint8_t slots = instruction.indexed_slots;
  uint32_t distance = wave.scalars[isa::kM0];
  if ((wave.mode() & kModeGprIndex) != 0 && instruction.family == Family::kVectorAlu) {
    slots = distance >> 12 & 15;
    distance &= 255;
  }
  if (slots == 0) return &op;
  Relocated& copy = relocated_[{wave.pc, distance, slots}];
  if (copy.op == nullptr) {
    copy.instruction = instruction;
    Relocate(copy.instruction, slots, distance);
    copy.op = Compile(copy.instruction, wave);
  }
  return copy.op.get();
}

void Machine::NoteStreak(Wave& wave, RecentReads::Streak streak, Access& access) {
  if (streak.has_ended) {
    // Of the flags that one loop polls, one may have been read less often than the first to show the wait.
    access.ends_wait = streak.repeats >= kRepeatsThatShowWaiting / 2;
    return;
  }
  std::vector<isa::InstructionIndex>& waits = conditions_.waits;
  const auto place = std::ranges::lower_bound(waits, wave.pc);
  if (place == waits.end() || *place != wave.pc) {
    if (streak.repeats < kRepeatsThatShowWaiting) return;
    waits.insert(place, wave.pc);
  }
  access.polls = true;
  wave.state = Wave::kPolling;
}

void Machine::Rehearse(const Op& op, Wave& wave, Listener& listener) {
  listener_ = &listener;
  const absl::Cleanup restore = [&] { listener_ = &own_listener_; };
  op.run(op, wave);
}

uint32_t Machine::Run(Wave& wave, uint32_t most) {
  uint32_t ran = 0;
  WithSimd(simd_, [&] {
    uint32_t count = 0;
    for (; count < most && wave.state == Wave::kRunning; ++count) {
      const Op* op = ops_[wave.pc].get();
      if (op == nullptr) [[unlikely]]
        op = &FirstUse(wave);
      const bool ends_code = op->ends_code;
      const uint32_t jumps = wave.jumps.count();
      wave.next = wave.pc + 1;
      if ((wave.mode() & (kModeVskip | kModeGprIndex)) != 0 || op->is_indexed) [[unlikely]] {
        op = Substitute(*op, wave);
      }
      if (op == nullptr) [[unlikely]] {
      } else if (const bool traced = op->touched.Meets(wave.traced);
                 traced || op->always_heard || op->touched.Meets(wave.watched)) {
        if (op->pauses && !std::exchange(wave.has_paused, false)) [[unlikely]] {
          wave.has_paused = true;
          wave.state = Wave::kPaused;
          break;
        }
        own_listener_.Before(wave, *op, traced || op->is_wide);
        op->run(*op, wave);
        own_listener_.After(wave, *op->instruction);
      } else {
        op->run(*op, wave);
      }
      if (wave.state == Wave::kEnded) continue;
      if (ends_code && jumps == wave.jumps.count()) [[unlikely]]
        throw Unmodelled{finding::Cause::kRunsPastEnd, "a wave ran past the end of the code"};
      wave.pc = wave.next;
    }
    ran = count;
  });
  return ran;
}

}  // namespace wavegate::emulator
