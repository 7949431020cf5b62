// Scalar instructions that steer a wave: jumps, barriers, hints and the hardware registers.
#include <algorithm>

#include "analyzers/emulator/core/barrier.h"
#include "analyzers/emulator/core/machine.h"
#include "analyzers/emulator/ops/families.h"

namespace wavegate::emulator {
namespace {

using isa::Flow;

constexpr int kModeId = 1;
constexpr int kHwId = 4;
constexpr int kMemoryBasesId = 15;
constexpr int kHwId1 = 23;

// They bear on timing alone.
bool IsHint(const Decoding& decoding) {
  static constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"s_wait", "s_nop", "s_sleep", "s_setprio", "s_delay_alu", "s_clause", "s_inst_prefetch",
       "s_set_inst_prefetch_distance", "s_prefetch_", "s_buffer_prefetch_", "s_icache_inv", "s_wakeup",
       "s_ttracedata", "s_incperflevel", "s_decperflevel", "s_version"});
  constexpr int kDeallocateVgprs = 3;
  if (decoding.name() == "s_sendmsg") return decoding.IntegerAt(0) == kDeallocateVgprs;
  return std::ranges::any_of(kPrefixes,
                             [&](std::string_view prefix) { return decoding.name().starts_with(prefix); });
}

void Jump(Wave& wave, std::optional<isa::InstructionIndex> target) {
  if (!target) throw Unmodelled{"a wave jumped to an address where no instruction of the kernel starts"};
  wave.JumpTo(*target);
}

uint64_t ReturnAddress(const Wave& wave) {
  const Machine& machine = *wave.group->machine;
  return machine.segments().image().address + machine.program().AddressAfter(wave.pc);
}

OpPointer ConditionalBranch(const Decoding& decoding) {
  const auto target = decoding.program().BranchTarget(decoding.index);
  const std::string_view condition = decoding.name().substr(std::string_view("s_cbranch_").size());
  if (condition.starts_with("cdbg")) return MakeOp([](Wave&) {});
  if (condition.starts_with("scc")) {
    return MakeOp([target, when = condition == "scc1"](Wave& wave) {
      if ((wave.scalars[isa::kScc] != 0) == when) Jump(wave, target);
    });
  }
  return MakeOp([target, mask = condition.starts_with("vcc") ? isa::kVcc : isa::kExec,
                 when = condition.ends_with("nz")](Wave& wave) {
    if ((wave.Mask(mask) != 0) == when) Jump(wave, target);
  });
}

OpPointer FlowOp(const Decoding& decoding) {
  const Flow flow = decoding.in.flow;
  if (flow == Flow::kConditionalBranch) return ConditionalBranch(decoding);
  if (flow == Flow::kEnd) {
    if (decoding.name() == "s_trap") throw Unmodelled{"a wave trapped, which aborts the dispatch"};
    return MakeOp(EndWave);
  }
  const isa::Register link = decoding.in.destinations > 0 ? decoding.ScalarRegisterAt(0, 2) : kSink;
  if (flow == Flow::kBranch || flow == Flow::kCall) {
    return MakeOp([link, target = decoding.program().BranchTarget(decoding.index)](Wave& wave) {
      wave.SetPair(link, ReturnAddress(wave));
      Jump(wave, target);
    });
  }
  return MakeOp([link, from = decoding.ScalarAt(decoding.in.destinations, ConstantType::kU64)](Wave& wave) {
    const Machine& machine = *wave.group->machine;
    const uint64_t address = from.ReadPair(wave);
    const uint64_t base = machine.segments().image().address;
    wave.SetPair(link, ReturnAddress(wave));
    // A pointer out of the image's own tables has not had the load address added.
    Jump(wave, machine.program().IndexOf(address >= base ? address - base : address));
  });
}

OpPointer BarrierOp(const Decoding& decoding) {
  switch (decoding.in.barrier) {
    case isa::Barrier::kFull:
      return MakeOp([](Wave& wave) {
        SignalBarrier(wave);
        WaitAtBarrier(wave);
      });
    case isa::Barrier::kSignal:
      return MakeOp([first = decoding.NameHas("isfirst") ? isa::kScc : kSink](Wave& wave) {
        wave.scalars[first] = SignalBarrier(wave);
      });
    case isa::Barrier::kWait:
      return MakeOp(WaitAtBarrier);
    default:
      decoding.Refuse();
  }
}

struct HardwareField {
  explicit HardwareField(int64_t immediate)
      : id(static_cast<int>(immediate & 63)),
        shift(static_cast<int>(immediate >> 6 & 31)),
        mask(static_cast<uint32_t>(((uint64_t{2} << (immediate >> 11 & 31)) - 1) << shift)) {}
  int id;
  int shift;
  uint32_t mask;
};

OpPointer SetField(isa::Register reg, uint32_t mask, int shift, Scalar value) {
  return MakeOp([=](Wave& wave) {
    wave.scalars[reg] = (wave.scalars[reg] & ~mask) | (value.Read(wave) << shift & mask);
  });
}

OpPointer GetHardwareRegister(const Decoding& decoding) {
  const HardwareField field(decoding.IntegerAt(1));
  if (field.id != kModeId && field.id != kHwId && field.id != kHwId1 && field.id != kMemoryBasesId)
    decoding.Refuse("this register");
  return MakeOp([field, to = decoding.ScalarRegisterAt(0)](Wave& wave) {
    uint32_t value = wave.mode();
    // Waves go round the four SIMDs, so a kernel with a loop body for each runs them all.
    if (field.id == kHwId) value = (wave.index % 4) << 4 | wave.index / 4;
    if (field.id == kHwId1) value = (wave.index % 4) << 8 | wave.index / 4;
    if (field.id == kMemoryBasesId) value = kSharedAperture >> 32 | kPrivateAperture >> 48;
    wave.scalars[to] = (value & field.mask) >> field.shift;
  });
}

OpPointer SetHardwareRegister(const Decoding& decoding) {
  const HardwareField field(decoding.IntegerAt(0));
  if (field.id == kModeId) return SetField(kMode, field.mask, field.shift, decoding.ScalarAt(1));
  // Private memory is addressed from zero, and scheduling changes no result.
  constexpr std::array kWithoutEffect = {20, 21, 26};
  if (std::ranges::count(kWithoutEffect, field.id) == 0) decoding.Refuse("this register");
  return MakeOp([](Wave&) {});
}

OpPointer ModeOp(const Decoding& decoding) {
  const std::string_view name = decoding.name();
  if (name == "s_getreg_b32") return GetHardwareRegister(decoding);
  if (name.starts_with("s_setreg_")) return SetHardwareRegister(decoding);
  if (name == "s_round_mode") return SetField(kMode, kModeRounding, 0, decoding.ScalarAt(0));
  if (name == "s_denorm_mode") return SetField(kMode, 0xf0, kModeDenormalsF32, decoding.ScalarAt(0));
  if (name == "s_set_gpr_idx_off") return SetField(kMode, kModeGprIndex, 0, {});
  if (name == "s_set_gpr_idx_idx") return SetField(isa::kM0, 0xff, 0, decoding.ScalarAt(0));
  if (name == "s_set_gpr_idx_mode") return SetField(isa::kM0, 0xf000, 12, decoding.ScalarAt(0));
  if (name == "s_set_gpr_idx_on") {
    return MakeOp([index = decoding.ScalarAt(0), slots = decoding.ScalarAt(1)](Wave& wave) {
      uint32_t& m0 = wave.scalars[isa::kM0];
      m0 = (m0 & ~0xf0ffU) | (index.Read(wave) & 0xff) | (slots.Read(wave) & 15) << 12;
      wave.scalars[kMode] |= kModeGprIndex;
    });
  }
  if (name != "s_setvskip") return nullptr;
  return MakeOp([bits = decoding.ScalarAt(0), bit = decoding.ScalarAt(1)](Wave& wave) {
    const bool skips = (bits.Read(wave) >> (bit.Read(wave) & 31) & 1) != 0;
    wave.scalars[kMode] = (wave.mode() & ~kModeVskip) | (skips ? kModeVskip : 0);
  });
}

}  // namespace

OpPointer MakeControlOp(const Decoding& decoding) {
  if (decoding.in.flow != Flow::kNext) return FlowOp(decoding);
  if (decoding.in.barrier != isa::Barrier::kNone) return BarrierOp(decoding);
  if (IsHint(decoding)) return MakeOp([](Wave&) {});
  if (decoding.name() == "s_getpc_b64") {
    return MakeOp(
        [to = decoding.ScalarRegisterAt(0, 2)](Wave& wave) { wave.SetPair(to, ReturnAddress(wave)); });
  }
  return ModeOp(decoding);
}

}  // namespace wavegate::emulator
