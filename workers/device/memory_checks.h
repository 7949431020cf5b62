// Follows a program's allocations, and checks its copies, its frees and the order of all its work.
#pragma once

#include <deque>
#include <set>
#include <string>

#include "workers/device/call_findings.h"
#include "workers/device/links.h"
#include "workers/device/program_kernels.h"
#include "workers/device/stream_order.h"
#include "workers/device/target_choice.h"

namespace wavegate::engine {

// Its methods throw Failed where HIP would refuse the call.
class MemoryChecks {
 public:
  MemoryChecks(ProgramLink& program, device::Device& device, std::deque<ProgramKernel>& kernels,
               const TargetChoice& choice)
      : program_(program), device_(device), kernels_(kernels), choice_(choice) {}

  void Allocate(const protocol::hip::Allocate& request, const std::string& call);
  void Free(const protocol::hip::Free& request, const std::string& call);
  void Copy(const protocol::hip::Copy& request, const std::string& call);
  // After the launch has been added to its kernel.
  void Launched(uint64_t kernel, Timeline timeline, races::Touched touched);

  StreamOrder& order() { return order_; }

 private:
  Work Begin(Timeline timeline, const std::string& call, const protocol::hip::Site& site);
  const emulator::Buffer* BufferFor(const protocol::hip::Region& region, bool writes, const Work& work);
  void Use(const Work& work, const emulator::Buffer& buffer, std::vector<races::TouchedRange> ranges);
  std::string Describe(const Work& work, const races::TouchedRange& range);
  [[noreturn]] void Refuse(finding::Finding finding, const emulator::Buffer& buffer, const Work& work);

  ProgramLink& program_;
  device::Device& device_;
  std::deque<ProgramKernel>& kernels_;
  const TargetChoice& choice_;
  StreamOrder order_;
  CallFindings findings_;
  std::set<std::string> calls_;
  uint64_t blocks_ = 0;
};

}  // namespace wavegate::engine
