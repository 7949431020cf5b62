// What every exported function goes through: one lock, and HIP's way of reporting an error.
//
//   WAVEGATE_EXPORT Error hipGetDevice(int* device) {
//     return Call([&] { Out(device) = 0; });
//   }
#pragma once

#include <functional>
#include <string_view>

#include "workers/protocol/hip_messages.h"

#define WAVEGATE_EXPORT extern "C" __attribute__((visibility("default")))

namespace wavegate::hip {

using namespace protocol::hip;  // NOLINT(google-build-using-namespace): all of it is this library's
                                // vocabulary.

// `body` fails by throwing Failed.
Error Call(const std::function<void()>& body, const char* name = __builtin_FUNCTION());

inline void Require(bool holds, Error error = kInvalidValue) {
  if (!holds) throw Failed{error};
}

template <typename Value>
Value& Out(Value* pointer) {
  Require(pointer != nullptr);
  return *pointer;
}

// Makes the run inconclusive, and the call fail.
[[noreturn]] void Lacks(std::string_view what);

// The call in hand, for a report.
struct Origin {
  static Origin Now();

  const char* call;
  Site site;
};

inline uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
inline uint8_t* BytesAt(uint64_t address) {
  return reinterpret_cast<uint8_t*>(address);  // NOLINT(performance-no-int-to-ptr): it came from a pointer.
}

}  // namespace wavegate::hip
