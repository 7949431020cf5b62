// The read-modify-write operations, which LDS, vector and scalar memory share.
#pragma once

#include <cstdint>

#include "analyzers/isa/operation.h"

namespace wavegate::emulator {

struct Atomic {
  // Gives the new value. Only a compare-and-swap has `expected`.
  uint64_t (*apply)(uint64_t old, uint64_t data, uint64_t expected);
  uint32_t size;
  bool compares;
};

// Null if replay does not implement it.
const Atomic* FindAtomic(const isa::DataForm& form);

}  // namespace wavegate::emulator
