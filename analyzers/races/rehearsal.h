// One instruction's run by one twin, or by the real wave, with every effect on memory noted and taken back.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzers/races/twin_memory.h"

namespace wavegate::races {

class Rehearsal final : private emulator::Listener {
 public:
  struct Byte {
    TwinMemory* memory;
    uint32_t index;
    uint8_t value;
  };
  struct Read {
    const TwinMemory* memory;
    Origin origin;
    int lane;
    uint32_t byte;
  };

  // The caller has put the twin's values in the registers, and restores the wave afterwards.
  void Run(const emulator::Op& op, emulator::Wave& wave, std::optional<size_t> twin, TwinMemory& lds,
           TwinMemory& scratch);

  // Digests of where it reached, and of what it sent to global memory.
  uint64_t addresses = 0;
  uint64_t stored = 0;
  const emulator::Buffer* stored_in = nullptr;
  // To LDS and private memory.
  std::vector<Byte> written;
  // The first byte that it read in which the twins differ.
  std::optional<Read> first_read;

 private:
  void WorkgroupStarts(emulator::Workgroup& /*group*/) override {}
  void Before(emulator::Wave& /*wave*/, const emulator::Op& /*op*/, bool /*traced*/) override {}
  void After(emulator::Wave& /*wave*/, const isa::Instruction& /*instruction*/) override {}
  bool AccessesLds(emulator::Wave& wave, const emulator::Access& access) override;
  bool AccessesBuffer(emulator::Wave& wave, const emulator::Buffer& buffer,
                      const emulator::Access& access) override;
  void AccessesScratch(emulator::Wave& wave, const emulator::Access& access) override;
  void FlatLanesInLds(emulator::Wave& /*wave*/, emulator::LaneMask /*lanes*/) override {}
  void SignalsBarrier(emulator::Wave& /*wave*/) override {}
  void PassesBarrier(emulator::Wave& /*wave*/) override {}
  void WaveEnds(emulator::Wave& /*wave*/) override {}
  void Report(const finding::Finding& finding) override;

  void NoteAddresses(uint64_t memory, const emulator::Access& access);
  void Prepare(TwinMemory& memory, const emulator::Access& access);

  std::optional<size_t> twin_;
  TwinMemory* lds_ = nullptr;
  TwinMemory* scratch_ = nullptr;
  std::vector<Byte> undo_;
};

}  // namespace wavegate::races
