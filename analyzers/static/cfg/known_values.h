// The scalar registers whose values are the same on every path so far, or are among a few code addresses.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analyzers/static/cfg/scalar_operation.h"

namespace wavegate::cfg {

using ScalarSet = std::bitset<isa::kScalarRegisters>;

// Where the compiler's ABI keeps the return address.
inline constexpr isa::RegisterRange kAbiReturnAddress{30, 2};

ScalarSet ScalarsWritten(const isa::Instruction& instruction);

class KnownValues {
 public:
  void Execute(const isa::Instruction& instruction, uint64_t next_address);
  // Keeps what also holds in `other`. Returns whether anything changed.
  bool Join(const KnownValues& other);

  void Forget(isa::RegisterRange range);
  void Forget(const ScalarSet& registers);
  void ForgetAllButAddresses();
  void ForgetReturnAddresses();
  void SetReturnAddress(isa::RegisterRange pair);

  bool HoldsReturnAddress(isa::RegisterRange pair) const;
  // Every code address that `pair` may hold. Empty if it may hold anything else.
  absl::InlinedVector<uint64_t, 8> Addresses(isa::RegisterRange pair) const;
  // Empty unless the branch goes the same way every time.
  std::optional<bool> IsTaken(const isa::Instruction& branch) const;

 private:
  enum class Origin : uint8_t { kConstant, kProgramCounter, kReturnAddress };

  struct Entry {
    isa::Register reg;
    Origin origin;
    uint32_t value;
    auto operator<=>(const Entry&) const = default;
  };

  struct Value {
    uint64_t bits;
    Origin origin;
  };

  std::span<const Entry> EntriesOf(isa::Register reg) const;
  std::optional<Value> Read(const Source& source) const;
  void Write(isa::RegisterRange range, Value value);
  void Copy(isa::RegisterRange from, isa::RegisterRange to);
  // Returns whether that is all that the instruction does.
  bool FollowSpill(const isa::Instruction& instruction);

  // Sorted. Only a register that derives from the program counter has more than one entry.
  std::vector<Entry> entries_;
};

}  // namespace wavegate::cfg
