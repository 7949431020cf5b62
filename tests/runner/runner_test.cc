#include "workers/runner/runner.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "workers/runner/versions.h"

namespace wavegate::runner {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class RunnerTest : public testing::Test {
 protected:
  RunnerTest() {
    std::ofstream(input_.file.path) << R"(
      .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
      .irp name, k0, k1, k2, k3, k4
        .text
        .globl \name
        .p2align 8
        .type \name,@function
      \name:
        s_endpgm
        .rodata
        .p2align 6
        .amdhsa_kernel \name
          .amdhsa_next_free_vgpr 4
          .amdhsa_next_free_sgpr 8
          .amdhsa_accum_offset 4
        .end_amdhsa_kernel
      .endr
    )";
  }
  ~RunnerTest() override { std::filesystem::remove(input_.file.path); }

  absl::StatusOr<FileResult> RunRange(KernelRange range) { return runner::Run(input_, {}, range, settings_); }

  std::vector<std::string> NamesIn(KernelRange range) {
    const FileResult result = RunRange(range).value();
    EXPECT_EQ(result.report.error(), "");
    EXPECT_EQ(result.kernel_count, 5);
    std::vector<std::string> names;
    for (const v1::KernelReport& kernel : result.report.kernels()) names.push_back(kernel.name());
    return names;
  }

  Input input_ = {{"five.s", testing::TempDir() + "wavegate-runner-" + std::to_string(getpid())}};
  Settings settings_ = {.jobs = 3, .engine = WAVEGATE_ENGINE};
};

TEST_F(RunnerTest, RunsARangeInOrder) {
  EXPECT_THAT(NamesIn({}), ElementsAre("k0", "k1", "k2", "k3", "k4"));
  EXPECT_THAT(NamesIn({0, 0}), ElementsAre());
  EXPECT_THAT(NamesIn({1, 3}), ElementsAre("k1", "k2"));
  EXPECT_THAT(NamesIn({4, 100}), ElementsAre("k4"));
  EXPECT_THAT(NamesIn({50, 100}), ElementsAre());
}

TEST_F(RunnerTest, TellsProgressAfterEachKernel) {
  std::vector<size_t> done;
  Progress last;
  settings_.on_progress = [&](const Progress& progress) {
    done.push_back(progress.kernels_done);
    last = progress;
  };
  ASSERT_TRUE(RunRange({}).ok());
  EXPECT_THAT(done, ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(last.kernels, 5);
  EXPECT_EQ(last.files_done, 1);
}

TEST_F(RunnerTest, ChecksWhatTwoVersionsShareOnce) {
  const Input edited = {{"edited.s", input_.file.path.string() + "-edited"}};
  std::ofstream(edited.file.path) << std::ifstream(input_.file.path).rdbuf()
                                  << "// Another file, with the same kernels.\n";
  for (const Input& later : {input_, edited}) {
    const std::vector<FileResult> results = RunVersions(std::vector{input_, later}, 1, {}, settings_).value();
    EXPECT_EQ(results[0].recalled, 0);
    EXPECT_EQ(results[1].recalled, 5);
    EXPECT_EQ(results[1].report.SerializeAsString(),
              runner::Run(later, {}, {}, settings_)->report.SerializeAsString());
  }
  const Input with_sibling = {input_.file, {edited.file}};
  EXPECT_EQ(RunVersions(std::vector{edited, with_sibling}, 1, {}, settings_).value()[1].recalled, 0);
  std::filesystem::remove(edited.file.path);
}

TEST_F(RunnerTest, AStopCancels) {
  std::stop_source source;
  settings_.stop = source.get_token();
  settings_.on_progress = [&](const Progress& /*progress*/) { source.request_stop(); };
  EXPECT_TRUE(absl::IsCancelled(RunRange({}).status()));
}

TEST_F(RunnerTest, AnEngineThatDoesNotStartIsNotTheInputsFault) {
  for (const char* engine : {"/nonexistent/wavegate-engine", "/bin/false"}) {
    settings_.engine = engine;
    EXPECT_TRUE(absl::IsInternal(RunRange({}).status())) << engine;
  }
}

TEST_F(RunnerTest, AMissingFileIsRefused) {
  std::filesystem::remove(input_.file.path);
  EXPECT_THAT(RunRange({}).value().report.error(), HasSubstr("cannot read five.s"));
}

}  // namespace
}  // namespace wavegate::runner
