#include "analyzers/races/twin_memory.h"

namespace wavegate::races {

void TwinMemory::Start(std::span<emulator::Vector> scratch) {
  real_ = {reinterpret_cast<uint8_t*>(scratch.data()), scratch.size_bytes()};
  origins_.assign(real_.size(), kUnwritten);
}

void TwinMemory::Start(std::span<uint8_t> lds, std::function<bool(uint32_t)> is_unwritten) {
  real_ = lds;
  is_unwritten_ = std::move(is_unwritten);
  origins_.clear();
}

uint8_t TwinMemory::ValueAt(uint32_t index, size_t twin) const {
  if (OriginAt(index) != kUnwritten) return values_[index][twin];
  return is_lds() ? kTwins[twin].lds : kTwins[twin].registers;
}

void TwinMemory::Set(uint32_t index, Origin origin, Values values) {
  if (!is_tracked()) {
    origins_.resize(real_.size());
    for (uint32_t byte = 0; byte < real_.size(); ++byte)
      origins_[byte] = is_unwritten_(byte) ? kUnwritten : kAgreed;
  }
  origins_[index] = origin;
  if (origin < kFirstOrigin) return;
  values_.resize(real_.size());
  values_[index] = values;
}

bool TwinMemory::Follow(const emulator::Access& access) {
  if (access.action == emulator::Access::kWrite) {
    ForEachByte(access, [&](int, uint32_t, uint32_t index) { origins_[index] = kAgreed; });
    return false;
  }
  Origin differences = 0;
  ForEachByte(access, [&](int, uint32_t, uint32_t index) { differences |= origins_[index] ^ kAgreed; });
  return differences != 0;
}

}  // namespace wavegate::races
