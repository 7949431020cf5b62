// The host's side of ROCm's hostcall protocol, by which a kernel's printf and assert print.
//
// A wave takes a packet from a stack of free ones, fills it, pushes it on a stack of ready ones, and polls it
// for the answer. Here the answer is there at once, and none of these accesses is checked.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace wavegate::emulator {

struct Printed {
  std::string output;
  std::string errors;
};

class HostCalls {
 public:
  HostCalls();
  HostCalls(const HostCalls&) = delete;
  HostCalls& operator=(const HostCalls&) = delete;
  ~HostCalls();

  // What lies at isa::kHostCallAddress.
  std::span<uint8_t> bytes();
  // Answers the packets that are ready.
  void Serve();

  bool is_used() const { return shared_ != nullptr; }
  const Printed& printed() const { return printed_; }
  // The last message for standard error, which is where a failed assert says why.
  const std::string& last_error() const { return last_error_; }

 private:
  struct Shared;
  using Slots = std::array<uint64_t, 8>;

  void TakePart(Slots& slots);

  std::unique_ptr<Shared> shared_;
  std::map<uint64_t, std::vector<uint64_t>> messages_;  // Those that have begun and not ended.
  uint64_t next_message_ = 0;
  Printed printed_;
  std::string last_error_;
};

}  // namespace wavegate::emulator
