// The read-modify-write operations, which LDS, vector and scalar memory share.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavegate::emulator {

struct Atomic {
  // Gives the new value. Only a compare-and-swap has `expected`.
  uint64_t (*apply)(uint64_t old, uint64_t data, uint64_t expected);
  uint32_t size;
  bool compares;
};

// By what follows "ds_" or "_atomic_" in a mnemonic, less any "_rtn". Null if there is none.
const Atomic* FindAtomic(std::string_view name);

}  // namespace wavegate::emulator
