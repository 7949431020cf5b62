// The data of a memory instruction on its way between registers, which are laid out by lane, and memory.
#pragma once

#include "analyzers/emulator/core/operands.h"
#include "analyzers/emulator/ops/spaces.h"

namespace wavegate::emulator {

// Each lane's dwords, side by side.
struct alignas(64) Staging {
  uint32_t words[4 * kMostLanes];

  uint8_t* bytes() { return reinterpret_cast<uint8_t*>(words); }
};

class Transfer {
 public:
  explicit Transfer(const Decoding& decoding);

  // In Wave::vectors: what a store or an atomic sends, and where a load's or an atomic's result goes.
  void SendFrom(const Decoding& decoding, int position, int skipped_registers = 0);
  void ReceiveIn(const Decoding& decoding, int position, int skipped_registers = 0);
  // For an LDS compare-and-swap, whose two values are separate operands.
  void SendFromPair(const Decoding& decoding, int data, int expected);

  // Fills `staging` with the data to send, or with the zeroes that a lane out of range reads.
  Request Begin(const Wave& wave, Staging& staging) const {
    pack_(*this, wave, staging);
    return {action_, size_, staging.bytes(), 4 * dwords_, atomic_};
  }
  void End(Wave& wave, const Staging& staging) const {
    if (result_ >= 0) unpack_(*this, wave, staging);
  }

  uint32_t size() const { return size_; }
  int registers() const { return static_cast<int>(size_ + 3) / 4; }
  bool compares() const { return atomic_ != nullptr && atomic_->compares; }

 private:
  template <int kDwords>
  void ChooseLoops(Simd simd);

  Access::Action action_ = Access::kRead;
  const Atomic* atomic_ = nullptr;
  uint32_t size_ = 0;
  uint32_t dwords_ = 1;  // Staged per lane.
  bool sign_extends_ = false;
  // A D16 instruction uses one half of its register.
  bool half_ = false;
  int shift_ = 0;
  bool keeps_other_half_ = false;
  std::array<int, 4> sent_{};
  int result_ = -1;
  void (*pack_)(const Transfer&, const Wave&, Staging&) = nullptr;
  void (*unpack_)(const Transfer&, Wave&, const Staging&) = nullptr;
};

}  // namespace wavegate::emulator
