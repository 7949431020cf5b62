#include "analyzers/verify/made_up_inputs.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

namespace wavegate::verify {
namespace {

using finding::Finding;

constexpr size_t kMostValuesTried = 12;
constexpr uint64_t kStepsForWaiting = 100'000;

// Indices of that many bytes that count up, and start again at `period`.
std::string Counting(size_t bytes, size_t width, uint64_t period) {
  std::string counting(bytes, '\0');
  for (uint64_t index = 0; (index + 1) * width <= bytes; ++index) {
    const uint64_t value = index % period;
    std::memcpy(&counting[index * width], &value, width);
  }
  return counting;
}

class Excuser {
 public:
  Excuser(const launch::Plan& plan, std::vector<Finding*> races, RunCounted run)
      : plan_(plan), races_(std::move(races)), run_(run), usual_(run(plan, UINT64_MAX)) {}

  // The types of the buffers are not known, so each width of index is tried. One that is written may hold
  // flags.
  void VaryBuffers() {
    const launch::Launch& launch = plan_.launches.front();
    const uint64_t items = launch.block[0] * launch.block[1] * launch.block[2];
    for (const auto& [width, period] : {std::pair<size_t, uint64_t>{4, UINT64_MAX},
                                        {8, UINT64_MAX},
                                        {2, UINT64_MAX},
                                        {4, items},
                                        {1, items}}) {
      launch::Plan varied = plan_;
      std::string counting;
      for (size_t index = 0; index < varied.buffers.size(); ++index) {
        if (index < usual_.written.size() && usual_.written[index]) continue;
        if (counting.empty()) counting = Counting(varied.buffers[index].Bytes(), width, period);
        varied.buffers[index].fill = launch::Array{.bytes = counting};
      }
      if (!counting.empty()) Try(varied);
    }
  }

  // Any of them may be a stride.
  void VaryValues() {
    const launch::Launch& launch = plan_.launches.front();
    const auto items = static_cast<double>(launch.block[0] * launch.block[1] * launch.block[2]);
    size_t tried = 0;
    for (const object::Argument& argument : launch.code.kernel->arguments) {
      if (argument.value_kind != "by_value" || (argument.size != 4 && argument.size != 8)) continue;
      if (++tried > kMostValuesTried) break;
      launch::Plan varied = plan_;
      varied.launches.front()
          .arguments.emplace_back(launch::Field::Value(launch::Type::kU32, 4 * items))
          .offset = argument.offset;
      Try(varied);
    }
  }

 private:
  void Try(const launch::Plan& varied) {
    if (races_.empty()) return;
    // Other inputs may be the bounds of loops, and a run that is much longer shows nothing.
    const races::RunResult result = run_(varied, 2 * usual_.instructions + kStepsForWaiting);
    if (!result.completed || !result.found.gaps.empty()) return;
    const auto moves_as_much = [&](isa::InstructionIndex at) {
      return usual_.traffic[at].bytes != 0 && usual_.traffic[at].bytes == result.traffic[at].bytes;
    };
    std::erase_if(races_, [&](Finding* race) {
      const bool remains = std::ranges::any_of(result.found.findings, [&](const Finding& other) {
        return (other.producer == race->producer && other.consumer == race->consumer) ||
               (other.producer == race->consumer && other.consumer == race->producer);
      });
      if (remains || !moves_as_much(*race->producer) || !moves_as_much(race->consumer)) return false;
      race->severity = finding::Severity::kWarning;
      race->explains_fix = true;
      race->explanation =
          "They meet only because --grid makes every input zero, and with other inputs they do not. Give "
          "real "
          "inputs with --launch FILE.";
      return true;
    });
  }

  const launch::Plan& plan_;
  std::vector<Finding*> races_;
  RunCounted run_;
  const races::RunResult usual_;
};

}  // namespace

void DisownNullPointers(races::RunResult& result) {
  const auto stray = std::ranges::find_if(result.found.findings, [](const Finding& found) {
    return found.kind == finding::Kind::kOutOfBounds && found.space == finding::Space::kGlobal &&
           found.buffer.empty();
  });
  if (stray == result.found.findings.end()) return;
  result.found = {.gaps = {{finding::Cause::kNotReplayed, kNeedsLaunchFile, stray->consumer}}};
  result.completed = false;
}

void ExcuseRacesOfZeroes(const launch::Plan& plan, std::span<Finding> findings, RunCounted run) {
  std::vector<Finding*> races;
  for (Finding& found : findings) {
    const bool is_race = found.kind == finding::Kind::kLdsRace || found.kind == finding::Kind::kGlobalRace;
    if (is_race && !found.required_wait.Any()) races.push_back(&found);
  }
  if (races.empty()) return;
  Excuser excuser(plan, std::move(races), run);
  excuser.VaryBuffers();
  excuser.VaryValues();
}

}  // namespace wavegate::verify
