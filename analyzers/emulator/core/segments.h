// What the runtime maps for a dispatch, besides the caller's buffers.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analyzers/emulator/core/dispatch.h"
#include "analyzers/emulator/core/memory.h"

namespace wavegate::emulator {

inline constexpr const char* kCodeObjectName = "the code object";
inline constexpr const char* kVariablesName = "the code object's variables";

// They are in `memory` for as long as this lives.
class Segments {
 public:
  Segments(const Dispatch& dispatch, Memory& memory);
  ~Segments();
  Segments(const Segments&) = delete;
  Segments& operator=(const Segments&) = delete;

  const Buffer& arguments() const { return *arguments_; }
  const Buffer& packet() const { return *packet_; }
  const Buffer& queue() const { return *queue_; }
  uint64_t image_address() const { return image_address_; }

 private:
  Memory& memory_;
  const size_t buffers_before_;
  std::vector<uint8_t> argument_bytes_;
  std::array<uint8_t, 64> packet_bytes_{};
  std::array<uint8_t, 256> queue_bytes_{};
  const Buffer* arguments_;
  const Buffer* packet_;
  const Buffer* queue_;
  const uint64_t image_address_;
  std::array<uint8_t, 48> grid_state_{};
  std::vector<uint64_t> placed_;
};

}  // namespace wavegate::emulator
