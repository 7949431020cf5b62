#include "analyzers/races/schedules.h"

#include <random>

namespace wavegate::races {
namespace {

using emulator::Interleaving;

constexpr size_t kMostWavesHeld = 16;
constexpr uint32_t kRandomSchedules = 48;
constexpr int kMostRunsForDoubts = 32;

}  // namespace

Schedules::Schedules(const Doubts& doubts, const RunOptions& options)
    : doubts_(doubts), search_steps_(options.search_steps) {
  if (!doubts.NeedsSchedules()) return;
  always_ = {{.reversed = true},
             {.holds = Interleaving::kWriters},
             {.reversed = true, .holds = Interleaving::kWriters}};

  // If a flag really orders a wave's work, the others cannot get past it while that wave is held back.
  std::vector<finding::WaveId> waves = doubts.signallers();
  std::mt19937 random(options.seed);
  for (size_t next = 0; next < std::min(waves.size(), kMostWavesHeld); ++next) {
    std::swap(waves[next], waves[next + random() % (waves.size() - next)]);
    if_cheap_.push_back({.holds = Interleaving::kOneWave, .wave = waves[next]});
  }
  for (uint32_t next = 0; next < kRandomSchedules; ++next)
    if_cheap_.push_back(
        {.reversed = next / 4 % 2 != 0, .holds = Interleaving::kAtRandom, .seed = options.seed + next});
}

void Schedules::StopSearching() {
  always_.clear();
  if_cheap_.clear();
}

std::optional<Interleaving> Schedules::Next(uint64_t instructions) {
  if (instructions > search_steps_) if_cheap_.clear();
  if (std::deque<Interleaving>& listed = always_.empty() ? if_cheap_ : always_; !listed.empty()) {
    const Interleaving next = listed.front();
    listed.pop_front();
    return next;
  }
  const auto open = doubts_.Open();
  // One race that has stood its test is enough to fail a large launch.
  const auto has_stood = [&](const auto& one) { return tried_.contains(one.first); };
  if (instructions > search_steps_ && std::ranges::any_of(open, has_stood)) return std::nullopt;
  const auto doubt = std::ranges::find_if_not(open, has_stood);
  if (doubt == open.end() || ++runs_for_doubts_ > kMostRunsForDoubts) return std::nullopt;
  const auto& [key, writer] = *doubt;
  for (const auto& [other, wave] : open) {
    if (other.write == key.write && wave.workgroup == writer.workgroup && wave.wave == writer.wave)
      tried_.insert(other);
  }
  return Interleaving{.holds = Interleaving::kOneWave, .wave = writer, .at = key.write};
}

}  // namespace wavegate::races
