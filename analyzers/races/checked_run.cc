#include "analyzers/races/checked_run.h"

#include <atomic>
#include <future>
#include <mutex>

#include "analyzers/emulator/device/scheduler.h"
#include "analyzers/emulator/ops/compile.h"
#include "analyzers/races/detector.h"

#if __has_feature(thread_sanitizer)
extern "C" void AnnotateBenignRaceSized(const char* file, int line, const volatile void* bytes, size_t size,
                                        const char* why);
#endif

namespace wavegate::races {
namespace {

using emulator::Dispatch;

constexpr uint64_t kMostWorkItems = 1024;
constexpr isa::InstructionIndex kMostInstructions = 1U << 22;  // What the LDS checker's shadow can name.

// One thread's share of a dispatch.
struct Worker {
  Worker(const Dispatch& dispatch, const emulator::Memory& memory, const emulator::Segments& segments,
         const RunOptions& options, BufferShadow::FirstTouch first_touch)
      : detector(dispatch, options, std::move(first_touch)),
        machine(dispatch, memory, segments, detector, emulator::MakeOpFor, options.simd) {}

  Detector detector;
  emulator::Machine machine;
  emulator::Outcome outcome;
};
using Workers = std::vector<std::unique_ptr<Worker>>;

// The pages of writable buffers as they were before any thread touched them.
class Backup {
 public:
  void Keep(const emulator::Buffer& buffer, uint32_t page) {
    const std::span<uint8_t> rest = buffer.bytes.subspan(size_t{page} * BufferShadow::kPageBytes);
    const std::span<uint8_t> bytes = rest.first(std::min<size_t>(rest.size(), BufferShadow::kPageBytes));
    const std::scoped_lock lock(mutex_);
    [[maybe_unused]] const bool is_new = pages_.try_emplace(bytes.data(), bytes.begin(), bytes.end()).second;
#if __has_feature(thread_sanitizer)
    if (is_new)
      AnnotateBenignRaceSized(__FILE__, __LINE__, bytes.data(), bytes.size(), "such a run is discarded");
#endif
  }
  void Restore() const {
    for (const auto& [place, bytes] : pages_) std::ranges::copy(bytes, place);
  }

 private:
  std::mutex mutex_;
  absl::flat_hash_map<uint8_t*, std::vector<uint8_t>> pages_;
};

uint64_t Workgroups(const Dispatch& dispatch) {
  return uint64_t{dispatch.grid[0]} * dispatch.grid[1] * dispatch.grid[2];
}

Workers RunInOrder(const Dispatch& dispatch, const emulator::Memory& memory,
                   const emulator::Segments& segments, const RunOptions& options) {
  Workers workers;
  Worker& worker =
      *workers.emplace_back(std::make_unique<Worker>(dispatch, memory, segments, options, nullptr));
  uint64_t next = 0;
  worker.outcome = RunWorkgroups(
      worker.machine, {[&] { return next < Workgroups(dispatch) ? std::optional(next++) : std::nullopt; },
                       options.workgroup_steps});
  return workers;
}

// Most kernels' workgroups share no writable byte, so threads can run them apart. If they turn out to share
// one, or anything stops the run, memory is put back and the result is empty. Only such a run has
// threads racing on a buffer's bytes.
Workers TryInParallel(const Dispatch& dispatch, const emulator::Memory& memory,
                      const emulator::Segments& segments, const RunOptions& options) {
  Backup backup;
  std::atomic<uint64_t> next = 0;
  std::atomic<bool> abandoned = false;
  const auto work = [&] {
    auto worker = std::make_unique<Worker>(
        dispatch, memory, segments, options,
        [&](const emulator::Buffer& buffer, uint32_t page) { backup.Keep(buffer, page); });
    const auto take = [&]() -> std::optional<uint64_t> {
      if (worker->detector.global().saw_cooperation()) abandoned = true;
      const uint64_t number = next++;
      return number < Workgroups(dispatch) && !abandoned ? std::optional(number) : std::nullopt;
    };
    worker->outcome = RunWorkgroups(worker->machine, {take, options.workgroup_steps, false});
    if (!worker->outcome.completed) abandoned = true;
    return worker;
  };

  std::vector<std::future<std::unique_ptr<Worker>>> others;
  for (uint64_t thread = 1; thread < std::min<uint64_t>(options.threads, Workgroups(dispatch)); ++thread)
    others.push_back(std::async(std::launch::async, work));
  Workers workers;
  workers.push_back(work());
  for (auto& other : others) workers.push_back(other.get());
  for (size_t one = 0; one < workers.size(); ++one) {
    for (size_t other = 0; other < one && !abandoned; ++other)
      abandoned = workers[one]->detector.global().Meets(workers[other]->detector.global());
  }
  if (!abandoned) return workers;
  backup.Restore();
  return {};
}

void Gather(Workers& workers, RunResult& result) {
  Detector& first = workers.front()->detector;
  result.completed = workers.front()->outcome.completed;
  result.traffic.resize(first.traffic().size());
  for (const auto& worker : workers) {
    result.instructions += worker->outcome.instructions;
    if (worker->outcome.gap) result.found.gaps.push_back(*worker->outcome.gap);
    for (isa::InstructionIndex index = 0; index < result.executed.size(); ++index) {
      if (worker->machine.HasExecuted(index)) result.executed[index] = true;
    }
    for (size_t index = 0; index < result.traffic.size(); ++index)
      result.traffic[index] += worker->detector.traffic()[index];
    if (worker == workers.front()) continue;
    first.log().Merge(std::move(worker->detector.log()));
    first.unwritten_reads().Merge(std::move(worker->detector.unwritten_reads()));
  }
  result.found.findings = first.log().Take();
  result.unwritten_lds_reads = first.unwritten_reads().Take();
}

std::optional<finding::Gap> WhyNotReplayed(const Dispatch& dispatch) {
  using enum finding::Cause;
  const isa::Program& program = *dispatch.program;
  if (!program.target.has().replay)
    return {{kNotEmulated, "replay does not cover " + std::string(program.target.processor->name)}};
  if (program.entries.empty()) return {{kNotReplayed, "the kernel has no code at its entry"}};
  if (program.size() > kMostInstructions)
    return {{kNotReplayed, "the kernel has more instructions than replay can number"}};
  uint64_t items = 1;
  for (const uint32_t size : dispatch.block) items *= std::min<uint64_t>(size, kMostWorkItems + 1);
  if (items == 0 || items > kMostWorkItems)
    return {{kNotReplayed, "a workgroup must have from 1 to 1024 work-items"}};
  return std::nullopt;
}

}  // namespace

RunResult RunChecked(const Dispatch& dispatch, emulator::Memory& memory, const RunOptions& options) {
  RunResult result{.executed = std::vector<bool>(dispatch.program->size())};
  if (std::optional<finding::Gap> gap = WhyNotReplayed(dispatch)) {
    result.found.gaps.push_back(*std::move(gap));
    return result;
  }
  const emulator::Segments segments(dispatch, memory);
  Workers workers;
  if (options.threads > 1 && Workgroups(dispatch) > 1)
    workers = TryInParallel(dispatch, memory, segments, options);
  RunOptions alone = options;
  alone.threads = 1;
  if (workers.empty()) workers = RunInOrder(dispatch, memory, segments, alone);
  Gather(workers, result);
  return result;
}

}  // namespace wavegate::races
