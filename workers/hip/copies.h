// Copies and fills. The engine checks each, and the stand-in then makes it.
#pragma once

#include <cstddef>

#include "workers/hip/streams.h"

namespace wavegate::hip {

// hipExtent, in bytes and rows.
struct Extent {
  size_t width, height, depth;
};

// hipPitchedPtr.
struct PitchedPointer {
  void* pointer;
  size_t pitch, width, height;
};

// hipMemcpy3DParms.
struct Copy3dParameters {
  struct Side {
    const void* array;
    size_t x, y, z;
    PitchedPointer memory;
  };
  Side from, to;
  Extent extent;
  int kind;
};

// hipMemsetParams.
struct SetParameters {
  void* to;
  unsigned element_bytes;
  size_t height, pitch;
  unsigned value;
  size_t width;  // In elements.
};

Work CopyWork(void* to, const void* from, size_t size);
Work CopyWork(const Copy3dParameters& copy);
Work SetWork(const SetParameters& set);

}  // namespace wavegate::hip
