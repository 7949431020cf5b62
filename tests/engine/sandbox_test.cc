#include "workers/engine/sandbox.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <functional>
#include <thread>

namespace wavegate::engine {
namespace {

constexpr size_t kMemoryBytes = 256 << 20;

// Runs `holds` in a sandboxed child.
void ExpectInSandbox(const std::function<bool()>& holds) {
  EXPECT_EXIT(_exit(EnterSandbox({}, kMemoryBytes).ok() && holds() ? 0 : 1), testing::ExitedWithCode(0), "");
}

bool Denied(int result) { return result < 0 && errno == EPERM; }

bool CanMap(size_t bytes, int protection, int flags) {
  return mmap(nullptr, bytes, protection, flags | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

TEST(SandboxDeathTest, OpensNoFile) {
  ExpectInSandbox([] { return Denied(open("/proc/self/exe", O_RDONLY)) && Denied(access(".", F_OK)); });
}

TEST(SandboxDeathTest, MakesNoSocket) {
  ExpectInSandbox(
      [] { return Denied(socket(AF_INET, SOCK_STREAM, 0)) && Denied(socket(AF_UNIX, SOCK_STREAM, 0)); });
}

TEST(SandboxDeathTest, StartsAndSignalsNoProcess) {
  ExpectInSandbox([parent = getpid()] {
    return Denied(fork()) && Denied(execl("/nonexistent", "x", nullptr)) && Denied(kill(parent, 0));
  });
}

TEST(SandboxDeathTest, StartsThreadsThatAreConfinedToo) {
  ExpectInSandbox([] {
    bool denied = false;
    std::thread([&] { denied = Denied(open("/proc/self/exe", O_RDONLY)); }).join();
    return denied;
  });
}

TEST(SandboxDeathTest, LimitsMemory) {
  constexpr int kWritable = PROT_READ | PROT_WRITE;
  ExpectInSandbox([] { return CanMap(kMemoryBytes / 4, kWritable, MAP_PRIVATE); });
  if (kCanLimitMemory) ExpectInSandbox([] { return !CanMap(kMemoryBytes * 2, kWritable, MAP_PRIVATE); });
  ExpectInSandbox(
      [] { return !CanMap(4096, kWritable, MAP_SHARED) && !CanMap(4096, PROT_EXEC, MAP_PRIVATE); });
  ExpectInSandbox([] {
    const rlimit lower = {1, 1};
    return Denied(setrlimit(RLIMIT_DATA, &lower));
  });
}

}  // namespace
}  // namespace wavegate::engine
