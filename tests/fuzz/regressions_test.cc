#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "targets.h"

namespace wavegate::fuzz {
namespace {

// Some of these did their harm silently, and fail only under tests/sanitize.
TEST(Regressions, NoLongerCrash) {
  int inputs = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(REGRESSIONS_FOLDER)) {
    const auto target = Targets().find(entry.path().parent_path().filename().string());
    if (!entry.is_regular_file() || target == Targets().end()) continue;
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    EXPECT_EXIT((target->second(bytes.view()), std::_Exit(0)), testing::ExitedWithCode(0), "")
        << entry.path();
    ++inputs;
  }
  EXPECT_GT(inputs, 0);
}

}  // namespace
}  // namespace wavegate::fuzz
