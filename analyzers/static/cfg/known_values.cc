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

void KnownValues::Execute(const isa::Instruction& instruction, uint64_t next_address) {
  if (!Is(instruction, isa::kWritesScalar)) return;
  const std::optional<ScalarOperation> operation = DescribeScalar(instruction);
  std::optional<ScalarResult> result;
  Origin origin = Origin::kConstant;
  if (operation && operation->saved_exec.count == 0) {
    const Expression& expression = operation->expression;
    if (expression.opcode == Opcode::kMove && expression.a.IsRegister()) {
      return Copy(expression.a.reg, operation->destination);
    }
    const bool gets_pc = expression.opcode == Opcode::kGetPc;
    const auto a = gets_pc ? Value{next_address, Origin::kProgramCounter} : Read(expression.a);
    const auto b = Read(expression.b);
    const auto scc = Read(ReadsScc(expression.opcode) ? Source{.reg = {isa::kScc, 1}} : Source{});
    if (a && b && scc) {
      result = Evaluate(expression, a->bits, b->bits, scc->bits != 0);
      origin = std::max(a->origin, b->origin);
    }
  }
  for (const isa::RegisterAccess& access : instruction.accesses) {
    if (!WritesScalar(access)) continue;
    Forget(instruction.indexed_slots != 0 ? isa::RegisterRange{0, isa::kScalarRegisters} : access.reg);
    // A function that makes calls parks its own return address in two lanes of a VGPR.
    if (kAbiReturnAddress.Overlaps(access.reg) && instruction.mnemonic == "v_readlane_b32") {
      SetReturnAddress(access.reg);
    }
  }
  if (!operation || !result || origin == Origin::kReturnAddress) return;
  if (!IsComparison(operation->expression.opcode)) Write(operation->destination, {result->value, origin});
  if (result->scc && instruction.Writes({isa::kScc, 1})) {
    Write({isa::kScc, 1}, {*result->scc != operation->negated ? 1U : 0U, Origin::kConstant});
  }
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
  std::erase_if(entries_, [&](const Entry& entry) { return registers[entry.reg]; });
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
  const bool on_set = branch.mnemonic == "s_cbranch_scc1";
  if (!on_set && branch.mnemonic != "s_cbranch_scc0") return std::nullopt;
  const std::optional<Value> scc = Read({.reg = {isa::kScc, 1}});
  if (!scc) return std::nullopt;
  return (scc->bits != 0) == on_set;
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
  for (int i = 0; i < to.count && to.first + i < isa::kScalarRegisters; ++i) {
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
