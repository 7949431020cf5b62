// One sandboxed engine with one file open, as its runner sees it.
//
// A failure ends the engine, and its code says why:
//   Aborted            it crashed or was killed
//   ResourceExhausted  it went past the limit on memory or on output
//   DeadlineExceeded   it went past the limit on processor time
//   InvalidArgument    a file cannot be read
//   Internal           it never started
//   Cancelled          `stop` was requested
// It dies with the thread that started it.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/descriptor.h"
#include "wavegate/v1/engine.pb.h"
#include "workers/runner/child_process.h"
#include "workers/runner/runner.h"

namespace wavegate::runner {

class Engine {
 public:
  // A helper leaves it to another engine to describe the file.
  enum class Role : uint8_t { kFirst, kHelper };

  static absl::StatusOr<std::unique_ptr<Engine>> Open(const std::filesystem::path& program,
                                                      const Input& input, const v1::CheckOptions& options,
                                                      std::stop_token stop, Role role = Role::kFirst);

  // Has no kernels yet.
  const FileResult& opened() const { return opened_; }

  // After a failure `report` holds the kernel's name and target, if the engine got that far.
  absl::Status Check(size_t index, int threads, v1::KernelReport& report);

  absl::StatusOr<v1::Listing> List(size_t index);
  absl::StatusOr<v1::KernelIdentity> Identify(size_t index);
  absl::StatusOr<v1::KnownKernel> Move(size_t index, v1::KnownKernel known);
  absl::StatusOr<v1::RepairReply> Repair(const v1::RepairRequest& repair);

 private:
  struct TimeLimit {
    uint64_t seconds;
    const char* flag;
  };

  absl::Status Start(const std::filesystem::path& program, const Input& input);
  absl::Status Greet(const Input& input, const v1::CheckOptions& options, Role role);
  template <typename Reply>
  absl::StatusOr<Reply> Ask(const v1::EngineRequest& request);
  absl::Status Receive(google::protobuf::Message& message, TimeLimit limit);
  absl::Status ExplainDeath();

  std::stop_token stop_;
  v1::Limits limits_;
  uint64_t input_bytes_ = 0;
  Descriptor channel_;
  Descriptor error_output_;
  std::unique_ptr<ChildProcess> process_;
  FileResult opened_;
};

// Ends an engine that no longer answers.
absl::Status WhyEngineDied(ChildProcess& process, const Descriptor& error_output, uint64_t most_bytes);

}  // namespace wavegate::runner
