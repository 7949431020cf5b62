// What decides a replay: the launch file, and the kernel's code.
#include "analyzers/input/object/program_builder.h"
#include "analyzers/launch/file/launch_file.h"
#include "analyzers/launch/reference/device.h"
#include "analyzers/races/checked_run.h"
#include "analyzers/static/waits/static_pass.h"
#include "targets.h"

namespace wavegate::fuzz {
namespace {

constexpr uint64_t kBufferBytes = 1 << 18;
constexpr uint64_t kWorkgroupSteps = 1000;
// The builder keeps every instruction that it has decoded.
constexpr int kKernelsPerBuilder = 2000;

// The launch file, then a zero byte and the array that it may name as a.npy.
void Launches(std::string_view bytes) {
  const size_t end = std::min(bytes.find('\0'), bytes.size());
  const object::InputFile array{"a.npy", bytes.substr(std::min(end + 1, bytes.size()))};
  const auto file = launch::LaunchFile::Parse(std::string(bytes.substr(0, end)), "input", {&array, 1}, {});
  if (!file.ok()) return;
  object::Kernel kernel{.name = "gemm_32x64", .has_descriptor = true};
  for (const char* name : {"out", "lse", "q", "k", "v", "pages", "x", "routes"}) {
    kernel.arguments.push_back({name, kernel.kernarg_bytes, 8, "global_buffer"});
    kernel.kernarg_bytes += 8;
  }
  for (const char* name : {"queries", "keys", "heads", "kv_heads", "scale", "topk", "hidden"}) {
    kernel.arguments.push_back({name, kernel.kernarg_bytes, 4, "by_value"});
    kernel.kernarg_bytes += 4;
  }
  const object::CodeObject code{.target = *isa::ParseTarget(bytes.size() % 4 == 0 ? "gfx1250" : "gfx942"),
                                .image = std::vector<uint8_t>(64),
                                .kernels = {kernel},
                                .variables = {{"table", 16, 16}}};
  if (!file->Launches({&code, code.kernels.data()})) return;
  v1::Shape shape;
  shape.set_m(16);
  shape.set_n(16);
  shape.set_k(32);
  if (!file->default_shapes().empty()) shape = file->Complete(file->default_shapes()[0]).value_or(shape);
  const absl::StatusOr<launch::Plan> plan = file->MakePlan({&code, code.kernels.data()}, shape);
  if (!plan.ok() || !launch::CheckPlan(*plan, kBufferBytes).ok()) return;
  const auto data = launch::ProblemData::Make(*plan, 0, 1);
  if (!data.ok()) return;
  launch::Device device(*plan, **data);
  device.Variables(code);
  for (const launch::Launch& launch : plan->launches) device.Arguments(launch);
  device.ReadOutputs();
}

// A byte that picks the target, three bytes of options, then machine code. Both analyses run on it.
void Kernels(std::string_view bytes) {
  constexpr std::array kTargets = {"gfx900",  "gfx908",  "gfx90a",  "gfx942", "gfx950",
                                   "gfx1030", "gfx1100", "gfx1201", "gfx1250"};
  if (bytes.size() < 8) return;
  const std::string_view text = bytes.substr(4);
  const auto option = [&](int bit) { return (bytes[1] >> bit & 1) != 0; };
  const object::CodeObject code{
      .target = *isa::ParseTarget(kTargets[static_cast<uint8_t>(bytes[0]) % kTargets.size()]),
      .image = {text.begin(), text.end()}};
  const object::Kernel kernel{.size = text.size() / 4 * 4,
                              .has_descriptor = true,
                              .descriptor = {.lds_bytes = 1024,
                                             .scratch_bytes = 64,
                                             .wave_size = !code.target.has().wave32 || option(0) ? 64 : 32,
                                             .vector_registers = option(1) ? 64U : 256U,
                                             .accum_offset = 32,
                                             .kernarg_ptr = true,
                                             .user_sgprs = 2,
                                             .workgroup_id = {true}}};
  static int kernels = 0;
  static std::optional<object::ProgramBuilder> builder;
  if (kernels++ % kKernelsPerBuilder == 0) builder.emplace();
  const isa::Program program = builder->Build(code, kernel);
  waits::RunStaticPass(program, {});

  emulator::Memory memory;
  std::array<uint64_t, 4> pointers{};
  for (uint64_t& pointer : pointers) pointer = memory.Allocate("buffer", 4096).address;
  races::RunChecked(
      {.program = &program,
       .descriptor = kernel.descriptor,
       .image = code.image,
       .grid = {option(2) ? 2U : 1U, 1, 1},
       .block = {option(3) ? 100U : 64U, 1, 1},
       .arguments = {reinterpret_cast<const uint8_t*>(pointers.data()), sizeof pointers}},
      memory,
      {.worst_case_timing = option(4), .workgroup_steps = kWorkgroupSteps, .count_traffic = option(5)});
}

const Registration kLaunches("launches", Launches);
const Registration kKernels("kernels", Kernels);

}  // namespace
}  // namespace wavegate::fuzz
