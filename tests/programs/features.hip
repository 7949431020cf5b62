// Sound uses of HIP. Each scenario checks its own results.
#include <hip/hip_cooperative_groups.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <thread>

#include "scenarios.h"

__global__ void speak() {
  if (threadIdx.x == 1)
    printf("%d %5.2f %s %c %lld %04x %-3u| %e %%\n", -7, 2.5, "a text longer than one packet of fifty-six bytes, by some way",
           'x', -(1LL << 40), 0xab, blockIdx.x, 1e10);
}
SCENARIO(print) {
  speak<<<2, 64>>>();
  HIP(hipDeviceSynchronize());
}

__device__ unsigned tickets = 5;
__constant__ int scale[4];
__device__ unsigned* ticket_pointer = &tickets;
__managed__ int total = 10;
__global__ void count() {
  atomicAdd(ticket_pointer, scale[threadIdx.x % 4]);
  atomicAdd(&total, 1);
}
SCENARIO(variables) {
  const int values[4] = {1, 2, 3, 4};
  HIP(hipMemcpyToSymbol(scale, values, sizeof values));
  for (int trip = 0; trip < 2; ++trip) count<<<1, 8>>>();
  unsigned drawn = 0;
  HIP(hipMemcpyFromSymbol(&drawn, tickets, sizeof drawn));
  CHECK(drawn == 45 && total == 26);
}

SCENARIO(memory) {
  int *pinned = nullptr, *managed = nullptr, *pooled = nullptr, *pitched = nullptr;
  std::vector<int> registered(kThreads, 4);
  size_t pitch = 0;
  HIP(hipHostMalloc(&pinned, kBytes));
  HIP(hipMallocManaged(&managed, kBytes));
  HIP(hipMallocAsync(&pooled, kBytes, nullptr));
  HIP(hipMallocPitch(reinterpret_cast<void**>(&pitched), &pitch, 100, 3));
  HIP(hipHostRegister(registered.data(), kBytes, 0));
  std::fill_n(pinned, kThreads, 1);
  std::fill_n(managed, kThreads, 2);
  HIP(hipMemsetD32(pooled, 8, kThreads));
  HIP(hipMemcpy2D(pitched, pitch, pinned, 100, 100, 3, hipMemcpyHostToDevice));
  for (const int* in : {pinned, managed, pooled}) add<<<1, kThreads>>>(registered.data(), in);
  add<<<1, 25>>>(registered.data(), pitched + 2 * pitch / sizeof(int));
  HIP(hipFreeAsync(pooled, nullptr));
  HIP(hipDeviceSynchronize());
  CHECK(registered[24] == 16 && registered[25] == 15);
  HIP(hipHostUnregister(registered.data()));
  hipPointerAttribute_t attributes{};
  HIP(hipPointerGetAttributes(&attributes, managed + 1));
  CHECK(attributes.isManaged);
  // Enough to bring freed addresses back into use.
  for (int trip = 0; trip < 5000; ++trip) HIP(hipFree(Zeroes()));
  fill<<<1, kThreads>>>(Zeroes(), 1);
}

__global__ void rotate(int* first, int* second) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const unsigned own = grid.thread_rank();
  first[own] = own;
  grid.sync();
  second[own] = first[(own + 200) % grid.size()];
  grid.sync();
  first[own] = second[(own + 200) % grid.size()];
}
SCENARIO(grid_sync) {
  int *first = Zeroes(4 * kBytes), *second = Zeroes(4 * kBytes);
  void* arguments[] = {&first, &second};
  HIP(hipLaunchCooperativeKernel(rotate, 4, kThreads, arguments, 0, nullptr));
  CHECK(Read(first + 1000) == (1000 + 400) % 1024);
}

__global__ void sine(double* out, double angle) { *out = sin(angle); }
SCENARIO(large_angles) {
  auto* out = reinterpret_cast<double*>(Zeroes());
  for (const double angle : {3e9, 1e22, -7e150, 1.5e308}) {
    sine<<<1, 1>>>(out, angle);
    CHECK(std::abs(Read(out) - std::sin(angle)) < 1e-15);
  }
}

__global__ void leave_early(int* out, int used) {
  __shared__ int tile[kThreads];
  if (threadIdx.x >= used) return;
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[used - 1 - threadIdx.x];
}
SCENARIO(early_return) {
  int* out = Zeroes();
  leave_early<<<1, kThreads>>>(out, 100);
  CHECK(Read(out) == 99);
}

// The launch's LDS fits only the arguments that go with it.
__global__ void narrow_or_wide(int* out, bool is_wide) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = 1;
  if (is_wide) tile[1000 + threadIdx.x] = out[0];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x ^ 64];
}
SCENARIO(other_arguments) { narrow_or_wide<<<1, kThreads, kBytes>>>(Zeroes(), false); }

static void FillAndCheck() {
  int* out = Zeroes();
  fill<<<1, kThreads, 0, hipStreamPerThread>>>(out, 7);
  CHECK(Read(out + 255) == 7);
}
SCENARIO(threads) {
  std::vector<std::thread> threads;
  for (int count = 0; count < 4; ++count) threads.emplace_back(FillAndCheck);
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(forks) {
  FillAndCheck();
  if (fork() == 0) {
    FillAndCheck();
    _exit(0);
  }
  int status = 1;
  CHECK(wait(&status) > 0 && status == 0);
  FillAndCheck();
}

// The rest end badly.

SCENARIO(crashes) {
  FillAndCheck();
  std::raise(SIGSEGV);
}

SCENARIO(leaves_a_daemon) {
  FillAndCheck();
  if (const pid_t child = fork(); child != 0) return (void)std::printf("daemon %d\n", child);
  setsid();
  std::signal(SIGTERM, SIG_IGN);
  while (true) pause();
}

__global__ void spin(volatile int* counter) {
  for (int trip = 0; trip < 10'000'000; ++trip) counter[blockIdx.x] = trip;
}
SCENARIO(runs_long) {
  FillAndCheck();
  std::printf("process %d\n", getpid());
  std::fflush(stdout);
  while (true) spin<<<64, 1>>>(Zeroes());
}

SCENARIO(lacking_call) {
  FillAndCheck();
  hipIpcMemHandle_t handle;
  CHECK(hipIpcGetMemHandle(&handle, Zeroes()) == hipErrorNotSupported);
}

__global__ void allocate(int** out) { *out = static_cast<int*>(malloc(4)); }
SCENARIO(device_heap) { allocate<<<1, 1>>>(reinterpret_cast<int**>(Zeroes())); }

SCENARIO(too_many_threads) { fill<<<1, 2048>>>(Zeroes(), 1); }

SCENARIO(no_launch) { Zeroes(); }
