#include "analyzers/isa/wait_states.h"

#include <algorithm>
#include <array>

namespace wavegate::isa {
namespace {

using enum Generation;

int PassesOf(const Encounter& pair) { return pair.first.timing.passes; }
bool IsAtLeast(const Encounter& pair, Generation generation) {
  return pair.target.generation() >= generation;
}
bool SameOpcode(const Encounter& pair) { return pair.first.operation == pair.second.operation; }

int MatrixResultToRead(const Encounter& pair) {
  const int passes = PassesOf(pair);
  if (Is(pair.first, kDoublePrecision)) {
    if (Is(pair.second, kVectorMemory)) return passes == 4 ? 9 : 18;
    return passes == 4 ? 6 : passes + 3;
  }
  if (!IsAtLeast(pair, kGfx942)) return passes + 3;
  if (!Is(pair.first, kXdl)) return passes + 2;
  return passes + (IsAtLeast(pair, kGfx950) && passes > 2 ? 4 : 3);
}

int MatrixResultToWrite(const Encounter& pair) {
  return Is(pair.first, kDoublePrecision) ? std::min(MatrixResultToRead(pair), 11) : MatrixResultToRead(pair);
}

// LLVM 22 asks for nothing where two opcodes share an accumulator, which llvm-project PR 218363 disputes, or
// where an f32 result overlaps an XDL's, which the CDNA3 ISA guide does. Both get the figure for an overlap.
int MatrixResultToAccumulator(const Encounter& pair) {
  const int passes = PassesOf(pair);
  const bool chains = pair.same_registers && SameOpcode(pair);
  if (Is(pair.first, kDoublePrecision)) {
    if (Is(pair.second, IsAtLeast(pair, kGfx942) ? kXdl : 0)) return 0;
    if (!IsAtLeast(pair, kGfx942) && !Is(pair.second, kDoublePrecision)) return 0;
    if (passes == 4) return 4;
    return chains ? 0 : passes + 1;
  }
  if (chains) return IsAtLeast(pair, kGfx942) && passes == 2 ? 2 : 0;
  if (!IsAtLeast(pair, kGfx942)) return passes + (Is(pair.second, kDoublePrecision) ? 1 : 0);
  if (!Is(pair.first, kXdl)) return passes;
  return passes + (IsAtLeast(pair, kGfx950) && (passes > 2 || Is(pair.second, kXdl)) ? 2 : 1);
}

template <int kExtra>
int PassesPlus(const Encounter& pair) {
  return PassesOf(pair) + kExtra;
}

int UnlessSameRegisters(const Encounter& pair) { return pair.same_registers ? 0 : 2; }
int UnlessSameOpcode(const Encounter& pair) { return SameOpcode(pair) ? 0 : 3; }
int IfXnackIsOn(const Encounter& pair) { return pair.target.xnack == Feature::kOn ? 1 : 0; }

// By name, since the registers that nothing models share one number.
int IfSameHwreg(const Encounter& pair) {
  const auto name = [](std::string_view text) {
    text.remove_prefix(std::min(text.find("hwreg("), text.size()));
    return text.substr(0, text.find_first_of(",)"));
  };
  return name(pair.first.text) == name(pair.second.text) ? 2 : 0;
}

int WmmaToValu(const Encounter& pair) { return PassesOf(pair) / (Is(pair.first, kSparse) ? 4 : 2); }
int WmmaToWmma(const Encounter& pair) { return WmmaToValu(pair) + 1; }

constexpr std::string_view kMatrixResult = "A matrix result is not forwarded";
constexpr std::string_view kAccumulatorInUse = "The matrix unit is still reading its accumulator";
constexpr std::string_view kValuResult = "A VALU result is not forwarded to this operand";
constexpr std::string_view kValuScalar = "A scalar that a VALU instruction writes arrives late";
constexpr std::string_view kValuExec = "An EXEC mask that a VALU instruction writes arrives late";
constexpr std::string_view kTranscendentalResult = "A transcendental's result arrives late";
constexpr std::string_view kPartialResult = "A result in part of a register is not forwarded";
constexpr std::string_view kDotResult =
    "A dot product is forwarded only to the accumulator of the same opcode";
constexpr std::string_view kStoreData = "A store of more than 64 bits is still reading its data";
constexpr std::string_view kCoexecution = "The two instructions may run side by side";

constexpr uint16_t kAnyVector = kVectorSource | kVectorResult;
constexpr uint32_t kNotOrdinary = kMatrixUnit | kTranscendental;

// clang-format off
constexpr auto kRules = std::to_array<WaitStateRule>({
    // Scalars that a VALU instruction writes.
    {kGfx9, kGfx950, {kValu, kSgprResult}, {kVmem, kScalarValue}, 5, kValuScalar},
    {kGfx9, kGfx950, {kValu, kSgprResult | kM0Result}, {kValu, kLaneSelect}, 4, kValuScalar},
    {kGfx9, kGfx950, {kValu, kSgprResult}, {kDivFmas, kLaneMask}, 4, kValuScalar},
    // LLVM also pads lane masks. The ISA guides do not, nor do shipped kernels.
    {kGfx942, kGfx950, {kValu, kSgprResult | kExecResult}, {kValu, kScalarValue}, 2, kValuScalar},
    {kGfx9, kGfx950, {kValu, kExecResult}, {kUsesDpp, kImplicitExec}, 5, kValuExec},
    {kGfx908, kGfx950, {kValu, kExecResult}, {kMatrixUnit, kImplicitExec}, 4, kValuExec},
    {kGfx908, kGfx908, {kValu, kExecResult}, {kAccWrite, kImplicitExec}, 4, kValuExec},
    {kGfx942, kGfx950, {kValu, kExecResult}, {kIgnoresExec, kImplicitExec}, 4, kValuExec},
    {kGfx950, kGfx950, {kValu, kExecResult}, {kPermutesLanes, kImplicitExec}, 4, kValuExec},

    // Vector registers that an ordinary VALU instruction writes.
    {kGfx9, kGfx950, {kValu, kVgprResult}, {kUsesDpp, kVgprSource}, 2, kValuResult},
    {kGfx908, kGfx908, {kValu, kVgprResult}, {kMatrixUnit, kVgprSource}, 2, kValuResult},
    {kGfx908, kGfx908, {kValu, kVgprResult}, {kAccWrite, kVgprSource}, 2, kValuResult},
    {kGfx90a, kGfx950, {kValu, kVectorResult, kMatrixUnit}, {kMatrixUnit, kVectorSource}, 2, kValuResult},
    {kGfx942, kGfx950, {kValu, kVgprResult}, {kReadsOneLane, kVgprSource}, 1, kValuResult},
    {kGfx950, kGfx950, {kValu, kVgprResult}, {kPermutesLanes, kVgprSource}, 2, kValuResult},
    {kGfx942, kGfx950, {kTranscendental, kVgprResult}, {kValu, kVgprSource, kTranscendental}, 1,
     kTranscendentalResult},
    {kGfx942, kGfx950, {kWritesPart, kVgprResult}, {kValu, kVgprSource}, 1, kPartialResult},
    {kGfx942, kGfx950, {kWritesPart, kVgprResult}, {kWritesPart, kVgprResult}, 1, kPartialResult},
    {kGfx90a, kGfx950, {kDotProduct, kVgprResult}, {kDotProduct, kFactor}, 3, kDotResult},
    {kGfx90a, kGfx950, {kDotProduct, kVgprResult}, {kValu, kAnyVector}, 3, kDotResult, UnlessSameOpcode},
    {kGfx90a, kGfx950, {kDotProduct, kVgprResult}, {kVectorMemory, kVgprSource}, 3, kDotResult},

    // Scalar and memory instructions.
    {kGfx9, kGfx950, {kSalu, kM0Result}, {0, kImplicitM0, kValu | kSetsMode}, 1,
     "M0 arrives late"},
    {kGfx9, kGfx950, {kSetreg}, {kAccessesHwreg}, 2, "s_setreg takes effect late", IfSameHwreg},
    {kGfx9, kGfx950, {kSmem, kScalarValue}, {kSmem, kSgprResult}, 1,
     "With XNACK on, adjacent scalar loads may be issued again", IfXnackIsOn},
    {kGfx9, kGfx90a, {kVmem, kWideData, kHasRegisterOffset}, {kValu, kVectorResult}, 1, kStoreData},
    {kGfx942, kGfx950, {kVmem, kWideData, kHasRegisterOffset}, {kValu, kVectorResult}, 2, kStoreData},
    // LLVM 22 and the ISA guides ask for none, but llvm-project PR 197267 shows corruption on gfx950.
    {kGfx942, kGfx950, {kHasRegisterOffset, kWideData}, {kValu, kVectorResult}, 1, kStoreData},

    // gfx908, where only v_accvgpr_read and v_accvgpr_write reach the accumulators.
    {kGfx908, kGfx908, {kMatrixUnit, kAgprResult}, {kAccRead, kAgprSource}, 18, kMatrixResult, PassesPlus<2>},
    {kGfx908, kGfx908, {kMatrixUnit, kAgprResult}, {kAccWrite, kAgprResult}, 15, kMatrixResult, PassesPlus<-1>},
    {kGfx908, kGfx908, {kMatrixUnit, kAgprResult}, {kMatrixUnit, kFactor}, 4, kMatrixResult},
    {kGfx908, kGfx908, {kMatrixUnit, kAgprResult}, {kMatrixUnit, kAccumulator}, 2, kMatrixResult,
     UnlessSameRegisters},
    {kGfx908, kGfx908, {kMatrixUnit, kAccumulator}, {kAccWrite, kAgprResult}, 13, kAccumulatorInUse,
     PassesPlus<-3>},
    {kGfx908, kGfx908, {kAccWrite, kAgprResult}, {kMatrixUnit, kAccumulator}, 1, kValuResult},
    {kGfx908, kGfx908, {kAccWrite, kAgprResult}, {kMatrixUnit, kFactor}, 3, kValuResult},
    {kGfx908, kGfx908, {kAccWrite, kAgprResult}, {kAccRead, kAgprSource}, 3, kValuResult},
    {kGfx908, kGfx908, {kAccRead, kVgprResult}, {kVectorMemory, kVgprSource}, 2, kValuResult},

    // Matrix instructions from gfx90a on.
    {kGfx90a, kGfx950, {kMatrixUnit, kVectorResult}, {0, kVectorSource, kMatrixUnit}, 20, kMatrixResult,
     MatrixResultToRead},
    {kGfx90a, kGfx950, {kMatrixUnit, kVectorResult}, {kMatrixUnit, kFactor}, 20, kMatrixResult,
     MatrixResultToRead},
    {kGfx90a, kGfx950, {kMatrixUnit, kVectorResult}, {kValu, kVectorResult, kMatrixUnit}, 20, kMatrixResult,
     MatrixResultToWrite},
    {kGfx90a, kGfx950, {kMatrixUnit, kVectorResult}, {kMatrixUnit, kAccumulator}, 18, kMatrixResult,
     MatrixResultToAccumulator},
    {kGfx90a, kGfx90a, {kMatrixUnit, kAccumulator, kDoublePrecision}, {kValu, kVectorResult, kMatrixUnit}, 15,
     kAccumulatorInUse, PassesPlus<-1>},
    {kGfx942, kGfx950, {kXdl, kAccumulator}, {kValu, kVectorResult, kMatrixUnit}, 15, kAccumulatorInUse,
     PassesPlus<-1>},
    {kGfx90a, kGfx950, {kMatrixUnit | kDoublePrecision}, {kFma | kDoublePrecision}, 2,
     "An f64 matrix instruction shares its multiplier with v_fma_f64"},

    // RDNA and gfx1250.
    {kGfx11, kGfx11, {kTranscendental, kVgprResult}, {kValu, kVgprSource}, 6, kTranscendentalResult, nullptr,
     Filler::kValuOrDrain},
    {kGfx11, kGfx1250, {kValu, kExecResult}, {kPermutesLanes, kImplicitExec}, 1, kValuExec, nullptr,
     Filler::kRealValu},
    {kGfx11, kGfx1250, {kMatrixUnit, kVgprResult}, {kMatrixUnit, kFactor}, 1, kMatrixResult, nullptr,
     Filler::kAnyValu},
    {kGfx1250, kGfx1250, {kTranscendental, kVgprResult}, {kValu, kVgprSource, kTranscendental}, 1, kCoexecution,
     nullptr, Filler::kAnyValu},
    {kGfx1250, kGfx1250, {kTranscendental, kVgprSource}, {kValu, kVgprResult, kTranscendental}, 1, kCoexecution,
     nullptr, Filler::kAnyValu},
    {kGfx1250, kGfx1250, {kXdl, kVgprResult}, {kXdl, kFactor}, 9, kMatrixResult, WmmaToWmma, Filler::kAnyValu},
    {kGfx1250, kGfx1250, {kXdl, kVgprResult}, {kValu, kAnyVector, kNotOrdinary}, 8, kCoexecution, WmmaToValu,
     Filler::kAnyValu},
    {kGfx1250, kGfx1250, {kXdl, kFactor}, {kValu, kVgprResult, kNotOrdinary}, 8, kCoexecution, WmmaToValu,
     Filler::kAnyValu},
});
// clang-format on
static_assert(kRules.size() <= 64, "Timing has a bit for each rule");
static_assert(static_cast<int>(std::ranges::max(kRules, {}, &WaitStateRule::newest).newest) + 1 ==
                  static_cast<int>(kCount),
              "extend the rules that apply to a new generation");

bool Matches(const WaitStateRule::Side& side, uint32_t traits, uint16_t roles) {
  return (traits & side.traits) == side.traits && (traits & side.without) == 0 &&
         (side.roles == 0 || (roles & side.roles) != 0);
}

}  // namespace

std::span<const WaitStateRule> WaitStateRules() { return kRules; }

void MatchWaitStateRules(const Target& target, Instruction& instruction) {
  uint16_t roles = 0;
  for (const RegisterAccess& access : instruction.accesses) roles |= access.roles;
  Timing& timing = instruction.timing;
  for (size_t i = 0; i < kRules.size(); ++i) {
    const WaitStateRule& rule = kRules[i];
    if (target.generation() < rule.oldest || target.generation() > rule.newest) continue;
    if (Matches(rule.second, instruction.traits, roles)) timing.closes |= uint64_t{1} << i;
    if (!Matches(rule.first, instruction.traits, roles)) continue;
    timing.opens |= uint64_t{1} << i;
    timing.reach = std::max(timing.reach, rule.distance);
  }
}

std::string AluCounter::WaitText(const Target& target, int count) const {
  return (RulesFor(target).has_wait_for_each_counter ? "s_wait_alu " : "s_waitcnt_depctr ") +
         std::string(NameOf(modifier)) + "(" + std::to_string(count) + ")";
}

}  // namespace wavegate::isa
