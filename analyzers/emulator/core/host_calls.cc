#include "analyzers/emulator/core/host_calls.h"

#include <cstddef>
#include <utility>

#include "analyzers/emulator/core/device_printf.h"
#include "analyzers/emulator/core/op.h"
#include "analyzers/isa/hidden_arguments.h"

namespace wavegate::emulator {
namespace {

constexpr uint64_t kPackets = 256;
constexpr uint32_t kPrintfService = 2;
constexpr size_t kMostPrintedBytes = 64 << 20;

// The first slot describes a part of a message.
constexpr uint64_t kBegins = 1;
constexpr uint64_t kEnds = 2;
constexpr int kLengthShift = 5;
constexpr int kIdShift = 8;

}  // namespace

// A stack holds a packet's number in its low bits, and a count of its uses above them, so that it is never 0.
struct HostCalls::Shared {
  struct Header {
    uint64_t next, lanes;
    uint32_t service, is_ready;
  };

  uint64_t headers_address = isa::kHostCallAddress + offsetof(Shared, headers);
  uint64_t payloads_address = isa::kHostCallAddress + offsetof(Shared, payloads);
  uint64_t doorbell_address = isa::kHostCallAddress + offsetof(Shared, doorbell);
  uint64_t free_stack = kPackets;
  uint64_t ready_stack = 0;
  uint64_t number_mask = kPackets - 1;
  // An amd_signal_t of the user's kind with no mailbox, so that ringing it sends no interrupt.
  std::array<uint64_t, 8> doorbell{1};
  std::array<Header, kPackets> headers{};
  std::array<std::array<Slots, kMostLanes>, kPackets> payloads{};
};

HostCalls::HostCalls() = default;
HostCalls::~HostCalls() = default;

std::span<uint8_t> HostCalls::bytes() {
  if (shared_ == nullptr) {
    shared_ = std::make_unique<Shared>();
    for (uint64_t packet = 0; packet + 1 < kPackets; ++packet) shared_->headers[packet].next = packet + 1;
  }
  return {reinterpret_cast<uint8_t*>(shared_.get()), sizeof(Shared)};
}

void HostCalls::Serve() {
  uint64_t ready = std::exchange(shared_->ready_stack, 0);
  for (uint64_t served = 0; ready != 0 && served < kPackets; ++served) {
    Shared::Header& header = shared_->headers[ready % kPackets];
    if (header.service != kPrintfService)
      throw Unmodelled{finding::Cause::kNotEmulated, "replay models no call to the host but printf"};
    ForEachLane(header.lanes, [&](int lane) { TakePart(shared_->payloads[ready % kPackets][lane]); });
    header.is_ready = 0;
    ready = header.next;
  }
}

void HostCalls::TakePart(Slots& slots) {
  if ((slots[0] & kBegins) != 0) slots[0] = next_message_++ << kIdShift | (slots[0] & 0xff & ~kBegins);
  std::vector<uint64_t>& words = messages_[slots[0] >> kIdShift];
  words.insert(words.end(), slots.begin() + 1, slots.begin() + 1 + (slots[0] >> kLengthShift & 7));
  if ((slots[0] & kEnds) == 0) return;

  // The first word names the stream.
  const bool is_error = !words.empty() && (words[0] & 1) != 0;
  const std::string text = words.empty() ? "" : DevicePrintf(std::span(words).subspan(1));
  messages_.erase(slots[0] >> kIdShift);
  slots[0] = text.size();
  (is_error ? printed_.errors : printed_.output) += text;
  if (is_error) last_error_ = text;
  if (printed_.output.size() + printed_.errors.size() > kMostPrintedBytes)
    throw Unmodelled{finding::Cause::kReplayStopped, "one launch printed more than the limit of 64 MiB"};
}

}  // namespace wavegate::emulator
