#include "cli/check_flags.h"

#include <sched.h>

#include <CLI/CLI.hpp>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/not_empty.h"

namespace wavegate::cli {
namespace {

constexpr uint32_t kMaxJobs = 1024;
constexpr uint32_t kMax32 = std::numeric_limits<uint32_t>::max();

struct LimitFlag {
  const char* field;  // Of v1::Limits. It names the flag too.
  const char* help;
};

constexpr std::array<LimitFlag, 12> kLimitFlags = {{
    {"file_bytes", "Size of an input file"},
    {"unpacked_bytes", "Size of a bundle once unpacked"},
    {"source_bytes", "Size of an assembly source"},
    {"kernels", "Kernels in a file"},
    {"kernel_instructions", "Instructions in a kernel"},
    {"shapes", "Shapes in a request"},
    {"buffer_bytes", "Size of all buffers of one replay"},
    {"workgroup_steps", "Instructions that a workgroup may execute"},
    {"engine_bytes", "Memory of one engine process"},
    {"open_seconds", "Processor time to unpack or assemble a file"},
    {"kernel_seconds", "Processor time for each analysis of a kernel"},
    {"kernel_report_bytes", "Size of one kernel's report"},
}};

// Adds options under one heading of the help. Each takes one value at a time, so a file may follow it.
class Group {
 public:
  Group(CLI::App& parser, const char* heading) : parser_(parser), heading_(heading) {}

  CLI::Option* Text(const std::string& name, const char* value, const char* help,
                    const std::function<void(const std::string&)>& take) {
    const auto take_all = [take](const CLI::results_t& texts) {
      std::ranges::for_each(texts, take);
      return true;
    };
    return parser_.add_option(name, take_all, help)->type_name(value)->group(heading_)->check(NotEmpty);
  }

  // Decimal only: CLI11 would read "010" as eight.
  CLI::Option* Number(const std::string& name, const char* help, uint64_t least, uint64_t most,
                      const std::function<void(uint64_t)>& take) {
    return Text(name, "N", help, [=](const std::string& text) {
      uint64_t number = 0;
      if (!absl::SimpleAtoi(text, &number) || number < least || number > most) {
        throw CLI::ValidationError(
            name, absl::StrCat("'", text, "' is not a whole number from ", least, " to ", most));
      }
      take(number);
    });
  }

  void Real(const std::string& name, const char* help, const std::function<void(double)>& take) {
    Text(name, "X", help, [=](const std::string& text) {
      double number = 0;
      if (!absl::SimpleAtod(text, &number) || !std::isfinite(number)) {
        throw CLI::ValidationError(name, absl::StrCat("'", text, "' is not a number such as 2 or -0.5"));
      }
      take(number);
    });
  }

  // `take` receives the index of the choice.
  void Choice(const std::string& name, const std::vector<std::string>& choices, const char* help,
              const std::function<void(size_t)>& take) {
    const std::string listed = absl::StrJoin(choices, "|");
    Text(name, listed.c_str(), help, [=](const std::string& text) {
      const auto found = std::ranges::find(choices, absl::AsciiStrToLower(text));
      if (found == choices.end())
        throw CLI::ValidationError(name, absl::StrCat("'", text, "' is not one of ", listed));
      take(found - choices.begin());
    });
  }

  void Flag(const char* name, const char* help, const std::function<void()>& take) {
    parser_.add_flag_callback(name, take, help)->group(heading_);
  }

 private:
  CLI::App& parser_;
  const char* heading_;
};

void AddFiles(CLI::App& parser, CheckFlags& flags) {
  parser
      .add_option("FILE", flags.paths, "Code objects, bundles, libraries, assembly, listings or directories")
      ->type_name("")
      ->required();
}

void AddInputFlags(Group group, CheckFlags& flags) {
  v1::CheckOptions& options = flags.options;
  group.Text("--arch", "TARGET", "The target, such as gfx942 or MI300X, where the file names none or several",
             [&](const std::string& arch) { options.set_arch(arch); });
  group
      .Text("--kernel", "GLOB", "Check only the kernels whose names match",
            [&](const std::string& glob) { options.add_kernels(glob); })
      ->take_all();
  group
      .Number("--solution", "Check only this Tensile solution", 0, kMax32,
              [&](uint64_t index) { options.add_solutions(index); })
      ->take_all();
  group
      .Text("-I", "DIR", "Look here for included sources",
            [&](const std::string& folder) { flags.include_folders.push_back(folder); })
      ->take_all()
      ->check(CLI::ExistingDirectory.description(""));
  group
      .Text("--defsym", "NAME=VALUE", "Define an assembler symbol",
            [&](const std::string& symbol) { options.mutable_assembly()->add_defsyms(symbol); })
      ->take_all();
}

void SetBlock(const std::string& text, v1::ReplayOptions& replay) {
  constexpr uint32_t kMostItems = 1024;
  const std::vector<std::string> parts = absl::StrSplit(text, absl::ByAnyChar("xX,"));
  std::array<uint32_t, 3> sizes = {1, 1, 1};
  bool is_valid = parts.size() <= sizes.size();
  for (size_t axis = 0; is_valid && axis < parts.size(); ++axis) {
    is_valid = absl::SimpleAtoi(parts[axis], &sizes[axis]) && sizes[axis] >= 1 && sizes[axis] <= kMostItems;
  }
  if (!is_valid || sizes[0] * sizes[1] * sizes[2] > kMostItems) {
    throw CLI::ValidationError(
        "--block",
        absl::StrCat("'", text, "' is not a size such as 256 or 16x16, of 1 to ", kMostItems, " work-items"));
  }
  replay.set_block(sizes[0]);
  if (sizes[1] > 1) replay.set_block_y(sizes[1]);
  if (sizes[2] > 1) replay.set_block_z(sizes[2]);
}

void AddReplayFlags(Group group, CheckFlags& flags) {
  v1::CheckOptions& options = flags.options;
  group
      .Text("--shape", "SHAPE", "Replay at MxNxK[xBATCH], or at a launch file's sizes: seq=300,heads=2",
            [&](const std::string& shape) { flags.shapes.push_back(shape); })
      ->take_all();
  group
      .Text("--shapes", "FILE", "Replay at the shapes in a list, CSV, Tensile or hipblaslt-bench file",
            [&](const std::string& path) { flags.shape_files.push_back(path); })
      ->take_all();
  CLI::Option* launch =
      group.Text("--launch", "PATH", "Launch as this YAML file says, or as the files in this folder do",
                 [&](const std::string& path) { flags.launch_file = path; });
  CLI::Option* grid =
      group.Number("--grid", "Launch N workgroups, with a zeroed buffer for each pointer", 1, kMax32,
                   [&](uint64_t count) { options.mutable_replay()->set_grid(count); });
  CLI::Option* block =
      group.Text("--block", "X[xYxZ]", "Work-items in each workgroup, for the LDS check and for --grid",
                 [&](const std::string& text) { SetBlock(text, *options.mutable_replay()); });
  group
      .Number("--dynamic-lds", "Bytes of LDS that the launch adds to what the kernel declares", 0, kMax32,
              [&](uint64_t bytes) { options.mutable_replay()->set_dynamic_lds_bytes(bytes); })
      ->excludes(launch);
  grid->needs(block)->excludes(launch);
  block->excludes(launch);
  group.Number("--seed", "Seed the input buffers (default 0)", 0, kMax32,
               [&](uint64_t seed) { options.mutable_replay()->set_seed(seed); });
  group.Flag("--worst-case-timing", "Let every load land as late as its waits allow",
             [&] { options.mutable_replay()->set_worst_case_timing(true); });
  group.Choice(
      "--simd", {"widest", "baseline", "avx2"}, "Limit the host's vector instructions, to compare speed",
      [&](size_t index) { options.mutable_replay()->set_simd(static_cast<v1::ReplayOptions::Simd>(index)); });
  group.Flag("--plan", "Show each replay's buffers, grids and arguments",
             [&] { options.mutable_replay()->set_include_plans(true); });
}

void AddGemmFlags(Group group, v1::CheckOptions& options) {
  group.Real("--alpha", "The factor of the product",
             [&](double alpha) { options.mutable_replay()->set_alpha(alpha); });
  group.Real("--beta", "The factor of C", [&](double beta) { options.mutable_replay()->set_beta(beta); });
  const std::vector<std::string> activations = {"none", "relu", "gelu", "silu", "clamp", "dgelu"};
  group.Choice("--activation", activations, "The activation of a Tensile kernel's epilogue",
               [&options, activations](size_t choice) {
                 options.mutable_replay()->set_activation(activations[choice]);
               });
  group.Number("--split-k", "Split the sum over K into N parts", 1, 0x3fff,
               [&](uint64_t parts) { options.mutable_replay()->set_split_k(parts); });
  group.Number("--stream-k-grid", "Run a Stream-K kernel with N workgroups", 1, 0xffff,
               [&](uint64_t count) { options.mutable_replay()->set_stream_k_grid(count); });
  group
      .Text("--assume", "NAME", "Take a Tensile predicate that wavegate does not know to be true",
            [&](const std::string& names) {
              for (const auto name : absl::StrSplit(names, absl::ByAnyChar(", "), absl::SkipEmpty()))
                options.add_assume(std::string(name));
            })
      ->take_all();
  group.Number("--compute-units", "Plan for a GPU with N compute units", 1, 1023,
               [&](uint64_t count) { options.mutable_replay()->set_compute_units(count); });
}

void AddJobsFlag(Group group, CheckFlags& flags) {
  flags.jobs = AvailableCores();
  group.Number("-j,--jobs", "Cores to use (default: all)", 1, kMaxJobs,
               [&](uint64_t jobs) { flags.jobs = static_cast<int>(jobs); });
}

void AddAnalysisFlags(Group group, CheckFlags& flags) {
  v1::CheckOptions& options = flags.options;
  group.Choice("--only", {"static", "replay"}, "Run one analysis alone",
               [&](size_t choice) { options.set_only(choice == 0 ? v1::STATIC : v1::REPLAY); });
  group.Flag("--no-back-pressure", "Do not count on a full counter to complete its oldest operation",
             [&] { options.set_no_back_pressure(true); });
  AddJobsFlag(group, flags);
}

void AddReportFlags(Group group, CheckFlags& flags) {
  v1::CheckOptions& options = flags.options;
  group.Choice("--fail-on", {"error", "warning"}, "The least severity that fails the check (default error)",
               [&](size_t choice) {
                 options.set_fail_on(choice == 0 ? v1::ERROR : v1::WARNING);
                 flags.style.details_warnings |= choice != 0;
               });
  group.Text("--suppressions", "FILE", "Accept the findings that this YAML file lists",
             [&](const std::string& path) { flags.suppression_file = path; });
  group.Flag("--all-warnings", "List every static warning, not five of each cause in a kernel", [&] {
    options.set_all_warnings(true);
    flags.style.details_warnings = true;
  });
  group.Flag("--info", "Report findings of severity info too", [&] { options.set_include_info(true); });
}

}  // namespace

int AvailableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void AddStyleFlags(CLI::App& parser, report::Style& style) {
  Group group(parser, "Report");
  // In the order of report::Format.
  group.Choice("--format", {"text", "json", "markdown", "sarif", "race-log"},
               "The form of the report (default text)",
               [&](size_t choice) { style.format = static_cast<report::Format>(choice); });
  group.Flag("-v,--verbose", "Show every kernel and finding, however many", [&] { style.verbose = true; });
  group.Text("--cause", "ID", "Show every finding of this cause, and no other",
             [&](const std::string& id) { style.cause = absl::AsciiStrToLower(id); });
}

void AddLimitFlags(CLI::App& parser, v1::Limits& limits) {
  Group group(parser, "Limits (a size may end in KiB, MiB or GiB)");
  for (const LimitFlag& flag : kLimitFlags) {
    const auto* field = v1::Limits::descriptor()->FindFieldByName(flag.field);
    const bool wide = field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_UINT64;
    const std::string name = "--max-" + absl::StrReplaceAll(flag.field, {{"_", "-"}});
    const uint64_t most = wide ? std::numeric_limits<int64_t>::max() : kMax32;
    CLI::Option* option = group.Number(name, flag.help, 1, most, [&limits, field, wide](uint64_t value) {
      if (wide) {
        v1::Limits::GetReflection()->SetUInt64(&limits, field, value);
      } else {
        v1::Limits::GetReflection()->SetUInt32(&limits, field, value);
      }
    });
    if (name.ends_with("-bytes"))
      option->type_name("SIZE")->transform(CLI::AsSizeValue(true).description(""));
  }
}

void AddKernelFlags(CLI::App& parser, CheckFlags& flags) {
  parser.get_formatter()->column_width(34);
  AddFiles(parser, flags);
  AddInputFlags({parser, "Input"}, flags);
  AddLimitFlags(parser, *flags.options.mutable_limits());
}

void AddCheckFlags(CLI::App& parser, CheckFlags& flags) {
  AddFiles(parser, flags);
  AddCheckOptions(parser, flags);
}

void AddRunFlags(CLI::App& parser, RunFlags& flags) {
  parser.get_formatter()->column_width(34);
  parser.add_option("PROGRAM", flags.command, "The program and its arguments, after --")
      ->type_name("")
      ->required();
  parser.positionals_at_end();
  v1::CheckOptions& options = flags.check.options;
  Group run(parser, "Run");
  run.Text("--arch", "TARGET", "The GPU that the program gets (default: one that it was built for)",
           [&](const std::string& arch) { options.set_arch(arch); });
  run.Text("--kernel", "GLOB", "Check only the kernels whose names match, and run the rest unchecked",
           [&](const std::string& glob) { options.add_kernels(glob); })
      ->take_all();
  run.Text("--capture", "DIR", "Save each distinct launch here, for check, submit and diff",
           [&](const std::string& folder) { flags.capture = folder; });
  run.Text("--output", "FILE", "Write the report here (default: standard error)",
           [&](const std::string& path) { flags.output = path; });
  run.Number("--budget", "End the program after N seconds of emulation (default 3600)", 1, kMax32,
             [&](uint64_t seconds) { flags.budget_seconds = seconds; });
  run.Number("--compute-units", "Tell the program that the GPU has N compute units (default 8)", 1, 1023,
             [&](uint64_t count) { options.mutable_replay()->set_compute_units(count); });
  AddJobsFlag(run, flags.check);
  AddStyleFlags(parser, flags.check.style);
  AddReportFlags({parser, "Report"}, flags.check);
  AddLimitFlags(parser, *options.mutable_limits());
  for (const char* unused : {"--max-file-bytes", "--max-source-bytes", "--max-shapes", "--max-buffer-bytes",
                             "--max-open-seconds", "--max-kernel-seconds", "--max-kernel-report-bytes"}) {
    parser.remove_option(parser.get_option(unused));
  }
}

void AddCheckOptions(CLI::App& parser, CheckFlags& flags) {
  parser.get_formatter()->column_width(34);
  AddInputFlags({parser, "Input"}, flags);
  AddReplayFlags({parser, "Replay"}, flags);
  AddGemmFlags({parser, "Replay of a GEMM"}, flags.options);
  AddAnalysisFlags({parser, "Analysis"}, flags);
  AddStyleFlags(parser, flags.style);
  AddReportFlags({parser, "Report"}, flags);
  AddLimitFlags(parser, *flags.options.mutable_limits());
}

}  // namespace wavegate::cli
