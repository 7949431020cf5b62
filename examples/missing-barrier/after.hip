#include <hip/hip_runtime.h>

#include <cstdio>
#include <numeric>

constexpr int kThreads = 256;

// Each thread takes the element of its mirror image, which another wave has loaded.
__global__ void reverse(int* data) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[kThreads - 1 - threadIdx.x];
}

int main() {
  int* data = nullptr;
  if (hipMallocManaged(&data, kThreads * sizeof(int)) != hipSuccess) return 1;
  std::iota(data, data + kThreads, 0);
  reverse<<<1, kThreads>>>(data);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("the last is %d\n", data[kThreads - 1]);
  return data[kThreads - 1] == 0 ? 0 : 1;
}
