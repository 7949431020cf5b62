#include "analyzers/verify/capture_replay.h"

#include <utility>

#include "analyzers/device/capture.h"
#include "analyzers/input/object/capture_file.h"
#include "analyzers/verify/launch_rows.h"
#include "analyzers/verify/settings.h"
#include "common/base/crypto.h"
#include "common/base/status_macros.h"

namespace wavegate::verify {
namespace {

using object::CodeObject;
using object::Kernel;

bool Launches(const v1::CapturedLaunch& captured, const CodeObject& code_object, const Kernel& kernel) {
  const absl::StatusOr<isa::Target> target = isa::ParseTarget(captured.target());
  return kernel.has_descriptor && captured.kernel() == kernel.name && target.ok() &&
         code_object.target.RunsOn(*target);
}

std::string HashOfBlocks(const device::Device& device) {
  std::vector<std::span<const uint8_t>> parts;
  for (const auto& [address, block] : device.blocks()) parts.emplace_back(block.buffer->bytes);
  return Sha256::OfParts(parts);
}

class CaptureReplayer : public Replayer {
 public:
  CaptureReplayer(std::vector<v1::CapturedLaunch> launches, v1::CheckOptions options)
      : launches_(std::move(launches)), options_(std::move(options)) {}

  bool Selects(const CodeObject& code_object, const Kernel& kernel) const override {
    return std::ranges::any_of(launches_,
                               [&](const auto& each) { return Launches(each, code_object, kernel); });
  }
  // Its report depends on the whole file.
  bool RunsAlone(const Kernel& /*kernel*/) const override { return false; }
  std::vector<uint32_t> Solutions(const Kernel& /*kernel*/) const override { return {}; }

  std::vector<LaunchedWorkgroup> Workgroups(const CodeObject& code_object, const Kernel& kernel) override {
    for (const v1::CapturedLaunch& each : launches_) {
      if (Launches(each, code_object, kernel))
        return {{{each.block(0), each.block(1), each.block(2)}, each.dynamic_lds_bytes()}};
    }
    return {};
  }

  KernelReplays Replay(const CodeObject& code_object, const Kernel& kernel, const isa::Program& program,
                       int threads, const std::function<void()>& before_first_run) override {
    before_first_run();
    const uint64_t limit = options_.limits().buffer_bytes();
    KernelReplays replays{.are_real = true};
    for (const v1::CapturedLaunch& each : launches_) {
      if (!Launches(each, code_object, kernel)) continue;
      const auto restored = device::RestoredDevice::Create(each, code_object, kernel,
                                                           limit != 0 ? limit : limits::kBufferBytes);
      if (!restored.ok()) {
        replays.gaps.push_back({finding::Cause::kNotReplayed, std::string(restored.status().message())});
        continue;
      }
      device::Device& device = (*restored)->device();
      LaunchRows rows;
      rows.Add((*restored)->launch(),
               device.Run((*restored)->launch(), program, ToRunOptions(options_, threads), true));
      KernelReplays own = rows.Replays();
      own.rows.front().row.set_output_sha256(HashOfBlocks(device));
      replays.rows.push_back(std::move(own.rows.front()));
      replays.gaps.insert(replays.gaps.end(), own.gaps.begin(), own.gaps.end());
    }
    return replays;
  }

 private:
  std::vector<v1::CapturedLaunch> launches_;
  v1::CheckOptions options_;
};

bool IsSound(const v1::CapturedLaunch& launch) {
  if (launch.grid_size() != 3 || launch.block_size() != 3) return false;
  const double items = static_cast<double>(launch.block(0)) * launch.block(1) * launch.block(2);
  return items >= 1 && items <= 1024;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Replayer>> ReplayerOfCaptures(std::span<const object::InputFile> captures,
                                                             const v1::CheckOptions& options) {
  WAVEGATE_ASSIGN_OR_RETURN(const object::OpenOptions open, ToOpenOptions(options));
  std::vector<v1::CapturedLaunch> launches;
  for (const object::InputFile& file : captures) {
    WAVEGATE_ASSIGN_OR_RETURN(const std::string bytes,
                              object::CapturedLaunch(file.bytes, open.unpacked_bytes));
    if (!launches.emplace_back().ParseFromString(bytes) || !IsSound(launches.back()))
      return absl::InvalidArgumentError("the launch in " + file.name + " is damaged; capture it again");
  }
  return std::make_unique<CaptureReplayer>(std::move(launches), options);
}

}  // namespace wavegate::verify
