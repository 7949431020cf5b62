// Saves what a launch is about to find on the device, and sets a device up like that again.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/device/device.h"
#include "wavegate/v1/capture.pb.h"

namespace wavegate::device {

// Launches with one key differ at most in their blocks' addresses and contents.
std::string LaunchKey(const Device& device, const Launch& launch);

// Without the blocks' histories, which AddHistories asks for. ResourceExhausted past `most_bytes` of blocks.
absl::StatusOr<v1::CapturedLaunch> Capture(const Device& device, const Launch& launch, uint64_t most_bytes);
void AddHistories(const Device& device, v1::CapturedLaunch& captured);

class RestoredDevice {
 public:
  // The kernel may be of another build. The arguments must outlive the result.
  static absl::StatusOr<std::unique_ptr<RestoredDevice>> Create(const v1::CapturedLaunch& captured,
                                                                const object::CodeObject& code_object,
                                                                const object::Kernel& kernel,
                                                                uint64_t most_bytes);

  Device& device() { return device_; }
  const Launch& launch() const { return launch_; }

 private:
  absl::Status Restore(const v1::CapturedLaunch::Block& block);
  absl::Status Restore(const v1::CapturedLaunch::Variable& variable);

  emulator::Memory storage_;
  Device device_;
  Module module_{};
  std::string arguments_;
  Launch launch_{};
};

}  // namespace wavegate::device
