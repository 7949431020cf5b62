// A program of named scenarios: `program NAME` runs one with its fault, and `program NAME sound` without.
// A test finds a line by the word that follows "@" in its comment.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define CHECK(condition) ((condition) ? (void)0 : (std::printf("failed: %s\n", #condition), std::exit(9)))
#define HIP(call) CHECK((call) == hipSuccess)

inline std::map<std::string, void (*)(bool)> scenarios;

#define SCENARIO(name)                                            \
  static void Run_##name(bool sound);                             \
  static const auto added_##name = scenarios[#name] = Run_##name; \
  static void Run_##name([[maybe_unused]] bool sound)

constexpr int kThreads = 256;
constexpr size_t kBytes = kThreads * sizeof(int);

inline int* Zeroes(size_t bytes = kBytes) {
  int* block = nullptr;
  HIP(hipMalloc(&block, bytes));
  HIP(hipMemset(block, 0, bytes));
  HIP(hipDeviceSynchronize());
  return block;
}

template <typename Value>
Value Read(const Value* on_device) {
  Value value{};
  HIP(hipMemcpy(&value, on_device, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

__global__ void fill(int* out, int value) {
  out[threadIdx.x] = value;  // @fill
}

template <typename Value>
__global__ void add(Value* out, const Value* in) {
  out[threadIdx.x] += in[threadIdx.x];  // @add
}

int main(int argc, char** argv) {
  scenarios.at(argv[1])(argc > 2);
  std::puts("done");
}
