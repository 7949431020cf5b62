#include "analyzers/static/cfg/known_values.h"

#include <algorithm>
#include <iterator>

#include "analyzers/isa/traits.h"

namespace wavegate::cfg {
namespace {

// Bounds the work on a loop that steps through addresses.
constexpr size_t kMostAddresses = 64;

bool WritesScalar(const isa::RegisterAccess& access) {
  return access.mode != isa::RegisterAccess::kRead && !isa::IsVector(access.reg.first);
}

// A compiler parks scalars in the lanes of a VGPR. Each lane is followed as one more scalar register.
constexpr int kLanes = 64;

isa::RegisterRange LanesOf(isa::RegisterRange vgprs) {
  constexpr int kFollowed = 256;
  if (vgprs.first < isa::kVgpr0 || vgprs.end() > isa::kVgpr0 + kFollowed) return {};
  return {static_cast<isa::Register>(isa::kScalarRegisters + (vgprs.first - isa::kVgpr0) * kLanes),
          static_cast<uint16_t>(vgprs.count * kLanes)};
}

// Empty unless a constant names it.
isa::RegisterRange LaneOf(const isa::Operand& vgpr, const isa::Operand& lane) {
  const isa::RegisterRange all = LanesOf(vgpr.reg);
  if (all.count == 0 || !lane.IsInteger()) return {};
  return {static_cast<isa::Register>(all.first + (lane.value & (kLanes - 1))), 1};
}

}  // namespace

ScalarSet ScalarsWritten(const isa::Instruction& instruction) {
  ScalarSet written;
  for (const isa::RegisterAccess& access : instruction.accesses) {
    if (!WritesScalar(access)) continue;
    if (instruction.indexed_slots != 0) return written.set();
    for (int reg = access.reg.first; reg < std::min<int>(access.reg.end(), isa::kScalarRegisters); ++reg) {
      written.set(reg);
    }
  }
  return written;
}

bool KnownValues::FollowSpill(const isa::Instruction& instruction) {
  const auto& operands = instruction.operands;
  const bool reads = instruction.opcode() == isa::Opcode::kReadLane;
  if ((reads || instruction.opcode() == isa::Opcode::kWriteLane) && operands.size() >= 3) {
    const isa::RegisterRange lane = LaneOf(operands[reads ? 1 : 0], operands[2]);
    const isa::RegisterRange from = reads ? lane : operands[1].reg;
    const std::span<const Entry> held = from.count == 0 ? std::span<const Entry>() : EntriesOf(from.first);
    if (lane.count != 0 && !held.empty() && held.front().origin == Origin::kProgramCounter &&
        !(reads && kAbiReturnAddress.Overlaps(operands[0].reg))) {
      Copy(from, reads ? operands[0].reg : lane);
      return true;
    }
    if (!reads) Forget(lane.count != 0 ? lane : LanesOf(operands[0].reg));
    return !reads;
  }
  // The VGPR is itself spilled at times, and comes back from private memory or an AGPR.
  const auto is_agpr = [](const isa::Operand& operand) {
    return operand.IsRegister() && operand.reg.first >= isa::kAgpr0 && operand.reg.first < isa::kVgpr0;
  };
  if (entries_.empty() || entries_.back().reg < isa::kScalarRegisters ||
      instruction.family == isa::Family::kScratch || instruction.family == isa::Family::kBuffer ||
      std::ranges::any_of(operands, is_agpr)) {
    return false;
  }
  for (const isa::RegisterAccess& access : instruction.accesses) {
    if (access.mode != isa::RegisterAccess::kRead) Forget(LanesOf(access.reg));
  }
  return false;
}

void KnownValues::Execute(const isa::Instruction& instruction, uint64_t next_address) {
  if (FollowSpill(instruction) || !Is(instruction, isa::kWritesScalar)) return;
  const bool is_plain = instruction.family == isa::Family::kScalarAlu &&
                        instruction.operation->alu.exec_use == isa::AluForm::kLeavesExec;
  const std::optional<isa::IntegerInstruction> integer =
      is_plain ? DescribeInteger(instruction) : std::nullopt;
  const bool moves = integer && integer->formula->result == 0;
  if (moves && integer->sources[0].IsRegister()) return Copy(integer->sources[0].reg, integer->result);
  absl::InlinedVector<uint64_t, 4> arguments;
  Origin origin = Origin::kConstant;
  for (size_t i = 0; integer && i < integer->sources.size(); ++i) {
    const std::optional<Value> value = Read(integer->sources[i]);
    if (!value) break;
    arguments.push_back(value->bits);
    origin = std::max(origin, value->origin);
  }
  for (const isa::RegisterAccess& access : instruction.accesses) {
    if (!WritesScalar(access)) continue;
    Forget(instruction.indexed_slots != 0 ? isa::RegisterRange{0, isa::kScalarRegisters} : access.reg);
    // A function that makes calls parks its own return address in two lanes of a VGPR.
    if (kAbiReturnAddress.Overlaps(access.reg) && instruction.opcode() == isa::Opcode::kReadLane) {
      SetReturnAddress(access.reg);
    }
  }
  if (instruction.opcode() == isa::Opcode::kGetPc && !instruction.operands.empty()) {
    Write(instruction.operands[0].reg, {next_address, Origin::kProgramCounter});
  }
  if (!integer || arguments.size() < integer->sources.size() || origin == Origin::kReturnAddress) return;
  const auto [result, scc] = integer->formula->Run(arguments);
  Write(integer->result, {result, origin});
  Write(integer->flag, {scc ? 1U : 0U, Origin::kConstant});
}

bool KnownValues::Join(const KnownValues& other) {
  if (entries_ == other.entries_) return false;
  std::vector<Entry> joined;
  for (size_t i = 0; i < entries_.size();) {
    const std::span<const Entry> ours = EntriesOf(entries_[i].reg);
    const std::span<const Entry> theirs = other.EntriesOf(entries_[i].reg);
    i += ours.size();
    if (theirs.empty() || ours[0].origin != theirs[0].origin) continue;
    const size_t before = joined.size();
    std::ranges::set_union(ours, theirs, std::back_inserter(joined));
    const size_t most = ours[0].origin == Origin::kProgramCounter ? kMostAddresses : 1;
    if (joined.size() - before > most) joined.resize(before);
  }
  joined.swap(entries_);
  return joined != entries_;
}

void KnownValues::Forget(isa::RegisterRange range) {
  std::erase_if(entries_, [&](const Entry& entry) { return range.Contains(entry.reg); });
}

void KnownValues::Forget(const ScalarSet& registers) {
  std::erase_if(entries_, [&](const Entry& entry) {
    // A function that writes every scalar is one of which nothing is known.
    return entry.reg < isa::kScalarRegisters ? registers[entry.reg] : registers.all();
  });
}

void KnownValues::ForgetAllButAddresses() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.origin == Origin::kConstant; });
}

void KnownValues::ForgetReturnAddresses() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.origin == Origin::kReturnAddress; });
}

void KnownValues::SetReturnAddress(isa::RegisterRange pair) {
  Forget(pair);
  Write(pair, {0, Origin::kReturnAddress});
}

bool KnownValues::HoldsReturnAddress(isa::RegisterRange pair) const {
  const std::optional<Value> value = Read({.reg = pair});
  return value && value->origin == Origin::kReturnAddress;
}

absl::InlinedVector<uint64_t, 8> KnownValues::Addresses(isa::RegisterRange pair) const {
  absl::InlinedVector<uint64_t, 8> addresses;
  const std::span<const Entry> high = EntriesOf(pair.first + 1);
  if (pair.count != 2 || high.size() != 1) return addresses;
  for (const Entry& low : EntriesOf(pair.first)) {
    if (low.origin == Origin::kProgramCounter) addresses.push_back(uint64_t{high[0].value} << 32 | low.value);
  }
  return addresses;
}

std::optional<bool> KnownValues::IsTaken(const isa::Instruction& branch) const {
  const isa::BranchCondition condition = branch.operation->condition;
  if (condition.tested != isa::BranchCondition::kScc) return std::nullopt;
  const std::optional<Value> scc = Read({.reg = {isa::kScc, 1}});
  if (!scc) return std::nullopt;
  return (scc->bits != 0) == condition.if_nonzero;
}

std::span<const KnownValues::Entry> KnownValues::EntriesOf(isa::Register reg) const {
  return std::ranges::equal_range(entries_, reg, {}, &Entry::reg);
}

std::optional<KnownValues::Value> KnownValues::Read(const Source& source) const {
  Value value{source.constant, Origin::kConstant};
  for (int i = 0; i < std::min<int>(source.reg.count, 2); ++i) {
    const std::span<const Entry> entries = EntriesOf(source.reg.first + i);
    if (entries.size() != 1 || (i > 0 && entries[0].origin != value.origin)) return std::nullopt;
    value = {value.bits | uint64_t{entries[0].value} << (32 * i), entries[0].origin};
  }
  return value;
}

void KnownValues::Write(isa::RegisterRange range, Value value) {
  for (int i = 0; i < std::min<int>(range.count, 2); ++i) {
    const Entry entry{static_cast<isa::Register>(range.first + i), value.origin,
                      static_cast<uint32_t>(value.bits >> (32 * i))};
    if (entry.reg < isa::kScalarRegisters) entries_.insert(std::ranges::lower_bound(entries_, entry), entry);
  }
}

void KnownValues::Copy(isa::RegisterRange from, isa::RegisterRange to) {
  absl::InlinedVector<Entry, 4> copies;
  for (int i = 0; i < to.count && (to.count == 1 || to.first + i < isa::kScalarRegisters); ++i) {
    for (Entry entry : EntriesOf(from.first + i)) {
      entry.reg = to.first + i;
      copies.push_back(entry);
    }
  }
  Forget(to);
  entries_.insert(std::ranges::lower_bound(entries_, to.first, {}, &Entry::reg), copies.begin(),
                  copies.end());
}

}  // namespace wavegate::cfg
