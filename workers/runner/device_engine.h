// The sandboxed engine that is the device of one process of a program, as `wavegate run` sees it.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "common/base/descriptor.h"
#include "workers/runner/child_process.h"
#include "workers/runner/program_run.h"

namespace wavegate::runner {

class DeviceEngine {
 public:
  // Hands `connection`, from the stand-in, to a new engine. That dies with the calling thread.
  static absl::StatusOr<std::unique_ptr<DeviceEngine>> Start(const Descriptor& connection,
                                                             const ProgramSettings& settings);
  explicit DeviceEngine(const ProgramSettings& settings) : settings_(settings) {}

  pid_t engine_id() const { return process_->id(); }
  pid_t program_id() const { return program_id_; }

  // What it has done so far is added to `progress`.
  void AddTo(ProgramProgress& progress);
  // Once its process has gone: waits for the last reports, unless a launch is still running, and adds them.
  void Finish(ProgramResult& result);

 private:
  struct Reported {
    std::string file;
    v1::KernelReport report;
  };

  void Listen();
  absl::Status Save(const std::string& name, const std::string& contents) const;

  const ProgramSettings& settings_;
  pid_t program_id_ = 0;
  Descriptor channel_;
  Descriptor error_output_;
  std::unique_ptr<ChildProcess> process_;
  std::atomic<bool> has_program_gone_ = false;

  std::mutex mutex_;
  std::string engine_version_;
  std::map<uint32_t, Reported> kernels_;
  v1::ProgramRun run_;
  std::string running_kernel_;
  std::chrono::nanoseconds processor_time_{};

  std::jthread listener_;
};

}  // namespace wavegate::runner
