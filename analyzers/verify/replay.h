// Replays the kernels of one input file at every shape and solution that the options ask for.
//
//   auto replayer = Replayer::Create(code_objects, siblings, options);
//   if ((*replayer)->Selects(kernel)) Merge((*replayer)->Replay(code_object, kernel, program, threads, ...));
//
// Not thread-safe. It keeps the .dat, seeded inputs and reference results from one kernel to the next.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/isa/program.h"
#include "analyzers/races/checked_run.h"
#include "analyzers/verify/finding/finding.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::verify {

struct ReplayRow {
  // Complete but for `fingerprints`.
  v1::Replay row;
  // What the row hit, by index into the kernel's program. A row that stopped early always has a gap or
  // an error.
  finding::Findings found;
  // For each of `found.findings`, the launch that first hit it, from 1.
  std::vector<uint32_t> dispatches;
  // By instruction index: whether any wave executed it. Empty if the row did not run.
  std::vector<bool> executed;
  // As in races::RunResult.
  std::vector<bool> beyond_barriers;
};

struct KernelReplays {
  // Empty if nothing says how to launch the kernel; `notes` then says how to ask for a replay.
  std::vector<ReplayRow> rows;
  // Why a replay that was asked for could not run, such as every shape being skipped.
  std::vector<finding::Gap> gaps;
  std::vector<std::string> notes;
  // By instruction index, summed over the rows. Empty unless the options ask to inspect and a row ran.
  std::vector<races::Traffic> traffic;
  // A program made these launches, so the verdict is on them, and not on every launch that could be made.
  bool are_real = false;
};

struct LaunchedWorkgroup {
  std::array<uint32_t, 3> block;
  uint32_t dynamic_lds_bytes;
  bool operator==(const LaunchedWorkgroup&) const = default;
};

// What --block gives.
inline std::array<uint32_t, 3> BlockOf(const v1::ReplayOptions& options) {
  return {options.block(), std::max(options.block_y(), 1U), std::max(options.block_z(), 1U)};
}

class Replayer {
 public:
  // Checks the options against the file: a bad launch file, a bad .dat or an unknown solution is
  // InvalidArgument, and too many shapes is ResourceExhausted. `code_objects` are the file's. They, and the
  // siblings' bytes, must outlive the Replayer.
  static absl::StatusOr<std::unique_ptr<Replayer>> Create(std::span<const object::CodeObject> code_objects,
                                                          std::span<const object::InputFile> siblings,
                                                          const v1::CheckOptions& options);
  virtual ~Replayer() = default;

  // False if the options name solutions and none of them uses this kernel, or no capture launches it.
  virtual bool Selects(const object::CodeObject& code_object, const object::Kernel& kernel) const = 0;

  // False if its replays involve another kernel of its file.
  virtual bool RunsAlone(const object::Kernel& kernel) const = 0;

  // The indices of the .dat file's solutions that use the kernel, among those that the options select.
  virtual std::vector<uint32_t> Solutions(const object::Kernel& kernel) const = 0;

  // The distinct workgroups with which the launch file launches the kernel. Empty if there is no such file.
  virtual std::vector<LaunchedWorkgroup> Workgroups(const object::CodeObject& code_object,
                                                    const object::Kernel& kernel) = 0;

  // `before_first_run` is called once, and only if something runs.
  virtual KernelReplays Replay(const object::CodeObject& code_object, const object::Kernel& kernel,
                               const isa::Program& program, int threads,
                               const std::function<void()>& before_first_run) = 0;
};

}  // namespace wavegate::verify
