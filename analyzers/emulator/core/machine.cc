#include "analyzers/emulator/core/machine.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "analyzers/isa/banks.h"

namespace wavegate::emulator {
namespace {

using isa::Family;

// A loop that only happens to read one value again and again is over long before this.
constexpr uint32_t kRepeatsThatShowWaiting = 1024;

void Relocate(isa::Instruction& instruction, uint8_t slots, uint32_t distance, int vgprs) {
  for (isa::RegisterAccess& access : instruction.accesses) {
    if (access.operand == isa::RegisterAccess::kImplicit || (slots >> access.slot & 1) == 0) continue;
    if (instruction.IsVector() && !isa::IsVector(access.reg.first)) continue;
    const int file_end = access.reg.first >= isa::kVgpr0   ? isa::kVgpr0 + vgprs
                         : isa::IsVector(access.reg.first) ? isa::kVgpr0
                                                           : isa::kM0;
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
      ops_(dispatch.program->size()),
      steering_mode_bits_(program().target.has().vgprs > 256 ? isa::kModeBanks : kModeVskip | kModeGprIndex) {
}

Decoding Machine::Decode(const isa::Instruction& instruction, const Wave& wave) const {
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
  }
  return {instruction, wave.pc, program(), registers_, simd_};
}

const Op& Machine::FirstUse(const Wave& wave) {
  const uint32_t banks = wave.mode() & steering_mode_bits_ & isa::kModeBanks;
  std::optional<isa::Instruction> banked;
  if (banks != 0) banked = isa::WithBanks(program()[wave.pc], isa::BanksInMode(banks));
  ops_[wave.pc] =
      &dispatch_.compiled->OpFor(compiler_, Decode(banked ? *banked : program()[wave.pc], wave), banks);
  return *ops_[wave.pc];
}

const Op* Machine::Substitute(const Op& op, const Wave& wave) {
  const isa::Instruction& instruction = program()[wave.pc];
  const uint32_t mode = wave.mode() & steering_mode_bits_;
  if ((mode & kModeVskip) != 0 && instruction.IsVector()) return nullptr;
  uint8_t slots = instruction.indexed_slots;
  uint32_t distance = wave.scalars[isa::kM0];
  if ((mode & kModeGprIndex) != 0 && instruction.family == Family::kVectorAlu) {
    slots = distance >> 12 & 15;
    distance &= 255;
  }
  const uint32_t banks = mode & isa::kModeBanks;
  if (slots == 0 && (banks == op.banks || !instruction.IsVector())) return &op;
  Relocated& copy = relocated_[{wave.pc, slots == 0 ? 0 : distance, slots, banks}];
  if (copy.op == nullptr) {
    copy.instruction = isa::WithBanks(instruction, isa::BanksInMode(banks));
    Relocate(copy.instruction, slots, distance, program().target.has().vgprs);
    copy.op = CompileOp(compiler_, Decode(copy.instruction, wave));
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

WAVEGATE_INLINE inline bool Machine::RunOne(const Op& op, Wave& wave) {
  bool traced = op.touched.Meets(wave.traced);
  if (traced && !op.is_wide && op.touched.OnlyOverwrites(wave.traced, wave.unset) &&
      (!isa::IsVector(op.overwritten.first) || wave.exec() == wave.all_lanes)) {
    wave.traced.Remove(op.overwritten);
    wave.unset.Remove(op.overwritten);
    traced = false;
  }
  if (!op.always_heard && !traced && !op.touched.Meets(wave.watched)) {
    op.run(op, wave);
    return true;
  }
  if (std::ranges::binary_search(conditions_.pauses, wave.pc) && !std::exchange(wave.has_paused, false))
      [[unlikely]] {
    wave.has_paused = true;
    wave.state = Wave::kPaused;
    return false;
  }
  own_listener_.Before(wave, op, traced || op.is_wide);
  op.run(op, wave);
  own_listener_.After(wave, *op.instruction);
  return true;
}

// The place in the code stays in a local, so that the host can look ahead to the next operations.
uint32_t Machine::RunQuietly(Wave& wave, uint32_t most) const {
  const Op* const* ops = ops_.data();
  const uint32_t mode = wave.mode() & steering_mode_bits_;
  const isa::InstructionIndex first = wave.pc;
  isa::InstructionIndex pc = first;
  for (isa::InstructionIndex tested_until = first; pc - first < most; wave.pc = ++pc) {
    const Op* op = ops[pc];
    if (op == nullptr) break;
    if (op->only_waits && wave.busy_queues == 0) continue;
    if (!op->goes_straight_on || op->banks != mode) break;
    if (pc >= tested_until) {
      if (op->block != nullptr && !op->block->touched.MeetsEither(wave.watched, wave.traced)) {
        tested_until = pc + op->block->length;
      } else if (op->touched.MeetsEither(wave.watched, wave.traced)) {
        break;
      }
    }
    op->run(*op, wave);
  }
  return pc - first;
}

uint32_t Machine::Run(Wave& wave, uint32_t most) {
  const Op* const* ops = ops_.data();
  uint32_t count = 0;
  while (count < most && wave.state == Wave::kRunning) {
    const Op* op = ops[wave.pc];
    if (op != nullptr && (op->goes_straight_on || (op->only_waits && wave.busy_queues == 0))) {
      [[clang::always_inline]] count += RunQuietly(wave, most - count);
      if (count == most) break;
      op = ops[wave.pc];
    }
    if (op == nullptr) [[unlikely]]
      op = &FirstUse(wave);
    const bool ends_code = op->ends_code;
    const uint32_t jumps = wave.jumps.count();
    if ((wave.mode() & steering_mode_bits_) != op->banks || op->is_indexed) [[unlikely]]
      op = Substitute(*op, wave);
    wave.next = wave.pc + 1;
    if (op != nullptr && !RunOne(*op, wave)) [[unlikely]]
      break;
    ++count;
    if (wave.state == Wave::kEnded) break;
    if (ends_code && jumps == wave.jumps.count()) [[unlikely]]
      throw Unmodelled{finding::Cause::kRunsPastEnd, "a wave ran past the end of the code"};
    wave.pc = wave.next;
  }
  return count;
}

}  // namespace wavegate::emulator
