// The blocks that the program has allocated or registered.
#pragma once

#include <cstdint>

#include "workers/hip/call.h"

namespace wavegate::hip {

struct Block {
  enum Kind : uint8_t { kDevice, kPinned, kManaged, kRegistered };

  uint64_t address;
  // For registered memory, a mirror of the program's own bytes.
  Span bytes;
  Kind kind;
  unsigned flags;
};

void* AllocateBlock(size_t size, Block::Kind kind, unsigned flags = 0);
// Null if no block holds the address.
const Block* BlockHolding(uint64_t address);
// Whether the engine knows the address, be it in a block, a module or what has been freed.
bool IsOnDevice(uint64_t address);

// Around a launch.
void FillMirrors();
void ReadMirrors();

}  // namespace wavegate::hip
