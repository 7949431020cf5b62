#include "workers/device/session.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "analyzers/device/capture.h"
#include "analyzers/input/object/capture_file.h"
#include "analyzers/verify/settings.h"
#include "common/base/crypto.h"
#include "workers/device/memory_checks.h"

namespace wavegate::engine {
namespace {

namespace hip = protocol::hip;
using absl::StrCat;
using finding::Cause;

// Few, since programs size their grids by it and every workgroup takes time.
constexpr int kComputeUnits = 8;
constexpr uint64_t kMostCapturedBytes = uint64_t{1} << 30;
constexpr std::chrono::seconds kReportInterval{2};

template <typename Item>
Item& Numbered(std::deque<Item>& items, uint64_t number) {
  if (number >= items.size()) throw hip::Failed{hip::kInvalidHandle};
  return items[number];
}

// Empty if HIP would run it.
std::string WhyRefused(const device::Launch& launch) {
  const double items = static_cast<double>(launch.block[0]) * launch.block[1] * launch.block[2];
  const object::CodeObject& code_object = *launch.module->code_object;
  const uint32_t bound = code_object.is_compiled ? launch.kernel->max_workgroup_size : 0;
  const uint32_t most = bound != 0 ? std::min(bound, 1024U) : 1024;
  if (items > most) return StrCat("its block has ", items, " threads, and the kernel allows ", most);
  const uint64_t lds_bytes = uint64_t{launch.kernel->descriptor.lds_bytes} + launch.dynamic_lds_bytes;
  const uint32_t room = code_object.target.processor->lds_bytes;
  if (lds_bytes > room) return StrCat("it asks for ", lds_bytes, " bytes of LDS, and the device has ", room);
  return isa::WhyClusterIsRefused(code_object.target, launch.cluster, launch.kernel->required_cluster_size,
                                  launch.grid);
}

class Session {
 public:
  Session(ProgramLink& program, const v1::StartDevice& start, object::OpenOptions open)
      : program_(program), start_(start), open_(std::move(open)), choice_(open_.arch) {}

  void Run() {
    hip::Request request;
    for (std::string text; program_.Receive(request, text);) {
      try {
        std::visit([&](const auto& body) { Handle(body, text); }, request);
      } catch (const hip::Failed& failed) {
        program_.Answer(failed);
      }
    }
    SendReports();
  }

 private:
  using Text = const std::string&;

  void Handle(const hip::Offer& offer, Text /*text*/) {
    const auto targets = object::TargetsIn(program_.Text(offer.code), open_);
    if (targets.ok() && choice_.Narrow(*targets)) is_built_for_target_ = true;
    program_.Answer(hip::Done{});
  }

  void Handle(const hip::Describe& /*describe*/, Text /*text*/) {
    v1::DeviceEvent event;
    event.set_target(choice_.target().Name());
    Tell(event);
    if (!open_.arch) {
      TellNote(StrCat("the device is ", std::string(choice_.target().processor->name),
                      is_built_for_target_ ? ", which the program was built for" : " by default",
                      "; --arch chooses another"));
    }
    const int units = static_cast<int>(start_.options().replay().compute_units());
    program_.Answer(PropertiesOf(choice_.target(), units != 0 ? units : kComputeUnits), event.target());
  }

  void Handle(const hip::LoadModule& load, Text name) {
    auto code = object::LoadFor(choice_.target(), program_.Text(load.code), open_);
    if (!code.ok()) {
      // A library may try one file after another until the target fits.
      const bool is_for_another = absl::IsNotFound(code.status());
      const std::string why =
          StrCat(name.empty() ? "a module" : name, " cannot be loaded: ", code.status().message());
      if (load.is_needed != 0 || !is_for_another) TellGap(Cause::kNotChecked, why);
      throw hip::Failed{is_for_another ? hip::kNoBinaryForGpu : hip::kInvalidImage};
    }
    // A program that loads the same code again and again gets one report on each kernel.
    const std::string digest = Sha256::Of(*code->elf);
    auto [first, last] = numbers_.equal_range(digest);
    auto spare = std::find_if(first, last, [&](const auto& entry) { return !modules_[entry.second].placed; });
    if (spare == last) {
      spare = numbers_.emplace(digest, modules_.size());
      modules_.push_back({name.empty() ? "module " + digest.substr(0, 8) : name, *std::move(code)});
    }
    program_.Answer(hip::Done{spare->second, modules_[spare->second].code.object.image.size()});
  }

  void Handle(const hip::PlaceModule& place, Text /*text*/) {
    ProgramModule& module = Numbered(modules_, place.module);
    const object::CodeObject& code_object = module.code.object;
    device_.Load(module.placed.emplace(&code_object, place.address,
                                       program_.Bytes({place.offset, code_object.image.size()})));
    program_.Answer(hip::Done{});
  }

  void Handle(const hip::UnloadModule& unload, Text /*text*/) {
    ProgramModule& module = Numbered(modules_, unload.module);
    device_.Unload(Placed(module));
    module.placed.reset();
    program_.Answer(hip::Done{});
  }

  void Handle(const hip::FindKernel& find, Text name) {
    ProgramModule& module = Numbered(modules_, find.module);
    const std::vector<object::Kernel>& all = module.code.object.kernels;
    const auto kernel = std::ranges::find(all, name, &object::Kernel::name);
    if (kernel == all.end()) throw hip::Failed{hip::kNotFound};
    const auto [known, is_new] = kernel_numbers_.try_emplace(&*kernel, kernels_.size());
    if (is_new) kernels_.emplace_back(known->second, module, *kernel, start_.options());
    std::vector<hip::ArgumentSlot> slots;
    for (const object::Argument& argument : kernel->arguments) {
      if (!argument.value_kind.starts_with("hidden_")) slots.push_back({argument.offset, argument.size});
    }
    program_.Answer(kernels_[known->second].Facts(),
                    {reinterpret_cast<const char*>(slots.data()), std::span(slots).size_bytes()});
  }

  void Handle(const hip::FindVariable& find, Text name) {
    const device::Module& module = Placed(Numbered(modules_, find.module));
    const std::vector<object::Variable>& all = module.code_object->variables;
    const auto variable = std::ranges::find(all, name, &object::Variable::name);
    if (variable == all.end()) throw hip::Failed{hip::kNotFound};
    program_.Answer(hip::Done{module.address + variable->address, variable->size});
  }

  void Handle(const hip::Allocate& allocate, Text call) {
    memory_.Allocate(allocate, call);
    if (allocate.is_sure == 0) program_.Answer(hip::Done{});
  }
  void Handle(const hip::Free& free, Text call) {
    memory_.Free(free, call);
    if (free.is_sure == 0) program_.Answer(hip::Done{});
  }
  void Handle(const hip::Copy& copy, Text call) {
    memory_.Copy(copy, call);
    if (copy.is_sure == 0) program_.Answer(hip::Done{});
  }

  void Handle(const hip::Launch& request, Text arguments) {
    ProgramKernel& kernel = Numbered(kernels_, request.kernel);
    const device::Launch launch{&Placed(kernel.module()), &kernel.kernel(), request.grid,   request.block,
                                request.lds_bytes,        arguments,        request.cluster};
    if (std::ranges::count(launch.grid, 0) + std::ranges::count(launch.block, 0) != 0)
      throw hip::Failed{hip::kInvalidConfiguration};
    if (const std::string why = WhyRefused(launch); !why.empty()) {
      TellGap(Cause::kNotReplayed, StrCat("HIP refuses a launch of ", kernel.ShortName(), ": ", why));
      throw hip::Failed{hip::kInvalidConfiguration};
    }
    v1::DeviceEvent event;
    event.mutable_launch_starts()->set_kernel(kernel.ShortName());
    event.mutable_launch_starts()->set_is_checked(kernel.is_checked());
    Tell(event);
    const isa::Program* code = kernel.Prepare(launch, programs_);
    const races::RunResult result =
        code == nullptr ? races::RunResult() : Run(kernel, launch, *code, request);
    if (std::chrono::steady_clock::now() - last_reports_ > kReportInterval) SendReports();
    event.set_launch_ends(true);
    Tell(event);
    program_.Answer(hip::Done{result.printed.output.size(), result.completed ? 0U : 1U},
                    result.printed.output + result.printed.errors);
  }

  void Handle(const hip::IsIn& /*unasked*/, Text /*text*/) {}
  void Handle(const hip::Forget& forget, Text /*text*/) { device_.Forget(forget.address); }
  void Handle(const hip::Join& join, Text /*text*/) { memory_.order().Join(join.waiter, join.awaited); }
  void Handle(const hip::Finish& finish, Text /*text*/) { memory_.order().Finish(finish.timeline); }
  void Handle(const hip::FinishAll& /*finish*/, Text /*text*/) { memory_.order().FinishAll(); }
  void Handle(const hip::Drop& drop, Text /*text*/) { memory_.order().Drop(drop.timeline); }
  static void Handle(const hip::Lack& /*lack*/, Text what) {
    TellGap(Cause::kUnsupportedCall, "the program uses " + what + ", which wavegate run does not support");
  }

  static const device::Module& Placed(const ProgramModule& module) {
    if (!module.placed) throw hip::Failed{hip::kInvalidHandle};
    return *module.placed;
  }

  // The result has only what the program is told.
  races::RunResult Run(ProgramKernel& kernel, const device::Launch& launch, const isa::Program& code,
                       const hip::Launch& request) {
    const bool captures = start_.captures() && kernel.is_checked();
    races::RunOptions options = verify::ToRunOptions(start_.options(), static_cast<int>(start_.threads()));
    options.keeps_overwritten = captures;
    races::RunResult result = device_.Run(launch, code, options, kernel.is_checked());
    races::RunResult told{.completed = result.completed, .printed = std::move(result.printed)};
    if (!kernel.is_checked()) {
      if (!result.completed) {
        TellGap(Cause::kReplayStopped,
                StrCat("a launch of ", kernel.ShortName(),
                       ", which --kernel leaves out, ended early: ", verify::WhyStopped(result.found)));
      }
      return told;
    }
    ExcuseWaitsForOthers(request.timeline, result);
    races::Touched touched = std::move(result.touched);
    const bool has_news = kernel.Add(launch, std::move(result));
    memory_.Launched(request.kernel, request.timeline, std::move(touched));
    if (captures) SendCapture(kernel, launch, has_news);
    return told;
  }

  // Here a launch runs to its end before the host goes on. On a GPU, the host or another stream could end its
  // wait.
  void ExcuseWaitsForOthers(Timeline timeline, races::RunResult& result) {
    std::vector<finding::Finding>& findings = result.found.findings;
    const auto deadlock = std::ranges::find(findings, finding::Kind::kDeadlock, &finding::Finding::kind);
    const auto host_sees = [&](const auto& entry) {
      const device::Block* block = device_.BlockOf(device_.BufferAt(entry.first));
      return block != nullptr && block->host_sees_it;
    };
    if (deadlock == findings.end() ||
        (timeline.kind == Timeline::kNullStream && std::ranges::none_of(result.touched, host_sees))) {
      return;
    }
    result.found.gaps.push_back(
        {Cause::kReplayStopped,
         "a wave waits for ever, unless the host or a later launch ends its wait, which "
         "wavegate run does not model",
         deadlock->consumer});
    findings.erase(deadlock);
  }

  // Other data may bring a finding that the first launch of those sizes did not have.
  void SendCapture(ProgramKernel& kernel, const device::Launch& launch, bool has_news) {
    ProgramModule& module = kernel.module();
    if (module.packed_code.empty()) module.packed_code = object::PackCapturePart(*module.code.elf);
    const std::string key = Sha256::Of(StrCat(module.packed_code.size(), " ", LaunchKey(device_, launch)));
    const int earlier = captures_[key];
    if (earlier > 0 && !has_news) return;
    ++captures_[key];
    absl::StatusOr<v1::CapturedLaunch> captured;
    device_.AsBeforeLastRun([&] { captured = device::Capture(device_, launch, kMostCapturedBytes); });
    if (!captured.ok()) {
      return TellGap(Cause::kNotChecked, StrCat("a launch of ", kernel.ShortName(),
                                                " was not captured: ", captured.status().message()));
    }
    AddHistories(device_, *captured);
    v1::DeviceEvent event;
    event.mutable_capture()->set_name(kernel.ShortName());
    event.mutable_capture()->set_key(Sha256::Of(StrCat(key, earlier)));
    event.mutable_capture()->set_contents(
        object::CaptureFile(module.packed_code, object::PackCapturePart(captured->SerializeAsString())));
    Tell(std::move(event));
  }

  void SendReports() {
    for (ProgramKernel& kernel : kernels_) kernel.SendReport();
    last_reports_ = std::chrono::steady_clock::now();
  }

  ProgramLink& program_;
  const v1::StartDevice& start_;
  const object::OpenOptions open_;
  TargetChoice choice_;
  bool is_built_for_target_ = false;
  device::Device device_;
  object::ProgramBuilder programs_;
  std::deque<ProgramModule> modules_;
  std::multimap<std::string, size_t> numbers_;  // Of modules, by the digest of their code.
  std::deque<ProgramKernel> kernels_;
  std::map<const object::Kernel*, uint32_t> kernel_numbers_;
  MemoryChecks memory_{program_, device_, kernels_, choice_};
  std::map<std::string, int> captures_;  // How many each key has.
  std::chrono::steady_clock::time_point last_reports_ = std::chrono::steady_clock::now();
};

}  // namespace

void ServeProgram(ProgramLink& program, const v1::StartDevice& start) {
  absl::StatusOr<object::OpenOptions> open = verify::ToOpenOptions(start.options());
  if (!open.ok()) return TellGap(Cause::kNotChecked, std::string(open.status().message()));
  Session(program, start, *std::move(open)).Run();
}

}  // namespace wavegate::engine
