// Runs a HIP program with the stand-in for libamdhip64, and gives each of its processes a sandboxed engine.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "workers/runner/runner.h"

namespace wavegate::runner {

struct ProgramProgress {
  uint64_t launches = 0;
  size_t kernels = 0;
  std::string running_kernel;
  // Of all engines.
  std::chrono::nanoseconds processor_time{};
};

struct ProgramSettings {
  std::vector<std::string> command;
  v1::CheckOptions options;
  int jobs = 1;
  // The engines' processor time, after which the program is ended.
  uint64_t budget_seconds = 3600;
  // It must exist. Empty for no captures.
  std::filesystem::path capture_folder;
  // An empty folder that no other user can enter.
  std::filesystem::path scratch_folder;
  std::filesystem::path engine = DefaultEngine();
  // Called several times a second. May be empty.
  std::function<void(const ProgramProgress&)> on_progress;
};

struct ProgramResult {
  // Without verdicts.
  std::vector<v1::FileReport> files;
  v1::ProgramRun run;
  std::string engine_version;
};

// Fails only if the program cannot start. Call it before any thread starts, since it takes over the signals
// that would end this process. When it returns, no process of the program is left.
absl::StatusOr<ProgramResult> RunProgram(const ProgramSettings& settings);

}  // namespace wavegate::runner
