#include "analyzers/races/own_lanes.h"

#include <cstring>

#include "absl/container/flat_hash_map.h"

namespace wavegate::races {

void CheckOwnLanes(const emulator::Wave& wave, const emulator::Buffer* buffer, const emulator::Access& access,
                   finding::FindingLog& log) {
  absl::flat_hash_map<uint32_t, int> first_writer(emulator::kMostLanes);
  emulator::ForEachLane(access.lanes, [&](int lane) {
    const int first = first_writer.try_emplace(access.offsets[lane], lane).first->second;
    if (std::memcmp(access.DataOf(first), access.DataOf(lane), access.size) == 0) return;
    finding::Finding race{.kind = buffer == nullptr ? finding::Kind::kLdsRace : finding::Kind::kGlobalRace,
                          .severity = finding::Severity::kWarning,
                          .producer = wave.pc,
                          .consumer = wave.pc,
                          .consumer_writes = true,
                          .space = buffer == nullptr ? finding::Space::kLds : finding::Space::kGlobal,
                          .byte = access.offsets[lane],
                          .occurrence = {{wave.id(), wave.id(), static_cast<uint32_t>(lane)}}};
    if (!log.Wants(race)) return;
    if (buffer != nullptr) race.buffer = buffer->name;
    race.rule = "own lanes";
    race.explanation = "Two lanes of the one instruction write different values there.";
    log.Add(std::move(race));
  });
}

}  // namespace wavegate::races
