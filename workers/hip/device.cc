// What the program can learn of the one device.

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "workers/hip/connection.h"
#include "workers/hip/modules.h"

namespace wavegate::hip {
namespace {

constexpr int kVersion = 60'443'484;  // HIP 6.4
constexpr int kAbsent = -1;

// One fact, with its place in each of the ways to ask.
struct Fact {
  int attribute;   // hipDeviceAttribute_t
  int offset;      // hipDeviceProp_tR0600
  int old_offset;  // hipDeviceProp_tR0000
  uint64_t value;
  int bytes = 4;
};

// Those that are left out are 0.
std::vector<Fact> Facts(const Device& device) {
  const uint64_t lds = device.lds_bytes;
  const auto wide = [](int value) { return static_cast<uint64_t>(value); };
  return {
      {84, 288, 256, kDeviceBytes, 8},             // totalGlobalMem
      {74, 296, 264, lds, 8},                      // sharedMemPerBlock
      {75, 696, kAbsent, lds, 8},                  // sharedMemPerBlockOptin
      {76, 640, kAbsent, lds, 8},                  // sharedMemPerMultiprocessor
      {10002, 1416, 376, lds, 8},                  // maxSharedMemoryPerMultiProcessor
      {71, 304, 272, 65536},                       // regsPerBlock
      {72, 648, kAbsent, 65536},                   // regsPerMultiprocessor
      {87, 308, 276, wide(device.wave_size)},      // warpSize
      {58, 312, 712, INT32_MAX, 8},                // memPitch
      {56, 320, 280, 1024},                        // maxThreadsPerBlock
      {26, 324, 284, 1024},                        // maxThreadsDim
      {27, 328, 288, 1024},                        //
      {28, 332, 292, 1024},                        //
      {29, 336, 296, INT32_MAX},                   // maxGridSize
      {30, 340, 300, 65536},                       //
      {31, 344, 304, 65536},                       //
      {5, 348, 308, 2'000'000},                    // clockRate, in kHz
      {60, 608, 312, 1'600'000},                   // memoryClockRate
      {10000, 1424, 352, 1'000'000},               // clockInstructionRate
      {10017, kAbsent, kAbsent, 100'000},          // the wall clock's rate
      {59, 612, 316, 4096},                        // memoryBusWidth
      {83, 352, 320, INT32_MAX, 8},                // totalConstMem
      {23, 360, 328, wide(device.major)},          // major
      {61, 364, 332, wide(device.minor)},          // minor
      {81, 368, 720, 256, 8},                      // textureAlignment
      {82, 376, 728, 256, 8},                      // texturePitchAlignment
      {63, 388, 336, wide(device.compute_units)},  // multiProcessorCount
      {10015, kAbsent, kAbsent, wide(device.compute_units)},
      {10018, kAbsent, kAbsent, 1},  // dies
      {19, 616, 340, 4 << 20},       // l2CacheSize
      {57, 624, 344, 2048},          // maxThreadsPerMultiProcessor
      {25, 712, kAbsent, 32},        // maxBlocksPerMultiProcessor
      {2, 600, kAbsent, 2},          // asyncEngineCount
      {kAbsent, 1428, 356, 0x1fff},  // arch: atomics, doubles, votes, shuffles and fences
      {kAbsent, kAbsent, 392, wide(device.major * 100 + device.minor * 10 + device.stepping)},  // gcnArch
      {12, 384, kAbsent, 1},         // deviceOverlap
      {3, 400, 388, 1},              // canMapHostMemory
      {8, 576, 360, 1},              // concurrentKernels
      {85, 604, kAbsent, 1},         // unifiedAddressing
      {78, 628, kAbsent, 1},         // streamPrioritiesSupported
      {24, 652, 772, 1},             // managedMemory
      {9, 676, 780, 1},              // concurrentManagedAccess
      {4, 684, kAbsent, 1},          // canUseHostPointerForRegisteredMem
      {10, 688, 656, 1},             // cooperativeLaunch
      {90, 728, kAbsent, 1},         // hostRegisterSupported
      {88, 744, kAbsent, 1},         // memoryPoolsSupported
      {10016, kAbsent, kAbsent, 1},  // fine-grained memory
  };
}

const Device& DeviceNumber(int number) {
  Require(number == 0, kInvalidDevice);
  return TheDevice();
}

std::string NameOf(const Device& device) {
  return "wavegate " + device.target.substr(0, device.target.find(':'));
}

void CopyText(const std::string& text, char* to, int room) {
  Require(to != nullptr && room > 0);
  to[text.copy(to, room - 1)] = '\0';
}

Error GetProperties(char* bytes, int number, size_t size, int Fact::* place, int target_offset) {
  constexpr int kTextBytes = 256;
  return Call([&] {
    const Device& device = DeviceNumber(number);
    std::memset(&Out(bytes), 0, size);
    for (const Fact& fact : Facts(device)) {
      if (fact.*place != kAbsent) std::memcpy(bytes + fact.*place, &fact.value, fact.bytes);
    }
    CopyText(NameOf(device), bytes, kTextBytes);
    CopyText(device.target, bytes + target_offset, kTextBytes);
  });
}

// What a program may set and read back, none of which changes a result.
struct Settings {
  unsigned flags = 0;
  int cache = 0;
  std::map<int, size_t> limits = {{0, 1024}, {1, 1 << 20}, {2, 8 << 20}};
};

}  // namespace

WAVEGATE_EXPORT Error hipInit(unsigned flags) {
  return Call([&] { Require(flags == 0); });
}
WAVEGATE_EXPORT Error hipRuntimeGetVersion(int* version) {
  return Call([&] { Out(version) = kVersion; });
}
WAVEGATE_EXPORT Error hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }
WAVEGATE_EXPORT Error hipGetDeviceCount(int* count) {
  return Call([&] { Out(count) = 1; });
}
WAVEGATE_EXPORT Error hipSetDevice(int number) {
  return Call([&] { Require(number == 0, kInvalidDevice); });
}
WAVEGATE_EXPORT Error hipDeviceGet(int* device, int number) {
  return Call([&] { Require((Out(device) = number) == 0, kInvalidDevice); });
}
WAVEGATE_EXPORT Error hipGetDevice(int* device) { return hipDeviceGet(device, 0); }
WAVEGATE_EXPORT Error hipCtxGetDevice(int* device) { return hipGetDevice(device); }
WAVEGATE_EXPORT Error hipChooseDevice(int* device) { return hipGetDevice(device); }
WAVEGATE_EXPORT Error hipChooseDeviceR0000(int* device) { return hipGetDevice(device); }
WAVEGATE_EXPORT Error hipChooseDeviceR0600(int* device) { return hipGetDevice(device); }
WAVEGATE_EXPORT Error hipStreamGetDevice(const void* /*stream*/, int* device) { return hipGetDevice(device); }
WAVEGATE_EXPORT int hipGetStreamDeviceId() { return 0; }

WAVEGATE_EXPORT Error hipGetDevicePropertiesR0600(char* properties, int number) {
  return GetProperties(properties, number, 1472, &Fact::offset, 1160);
}
WAVEGATE_EXPORT Error hipGetDevicePropertiesR0000(char* properties, int number) {
  return GetProperties(properties, number, 792, &Fact::old_offset, 396);
}
WAVEGATE_EXPORT Error hipGetDeviceProperties(char* properties, int number) {
  return hipGetDevicePropertiesR0000(properties, number);
}
WAVEGATE_EXPORT Error hipDeviceGetAttribute(int* value, int attribute, int number) {
  return Call([&] {
    Require(attribute >= 0);
    const std::vector<Fact> facts = Facts(DeviceNumber(number));
    const auto found = std::ranges::find(facts, attribute, &Fact::attribute);
    Out(value) = found == facts.end() ? 0 : static_cast<int>(std::min<uint64_t>(found->value, INT32_MAX));
  });
}
WAVEGATE_EXPORT Error hipDeviceGetName(char* name, int room, int number) {
  return Call([&] { CopyText(NameOf(DeviceNumber(number)), name, room); });
}
WAVEGATE_EXPORT Error hipDeviceGetPCIBusId(char* id, int room) {
  return Call([&] { CopyText("0000:00:00.0", id, room); });
}
WAVEGATE_EXPORT Error hipDeviceGetUuid(std::array<char, 16>* uuid) {
  return Call([&] { Out(uuid) = {}; });
}
WAVEGATE_EXPORT Error hipDeviceTotalMem(size_t* bytes) {
  return Call([&] { Out(bytes) = kDeviceBytes; });
}
WAVEGATE_EXPORT Error hipDeviceComputeCapability(int* major, int* minor, int number) {
  return Call([&] {
    Out(major) = DeviceNumber(number).major;
    Out(minor) = DeviceNumber(number).minor;
  });
}
WAVEGATE_EXPORT Error hipDeviceCanAccessPeer(int* can, int number, int peer) {
  return Call([&] {
    Require(number == 0 && peer == 0, kInvalidDevice);
    Out(can) = 0;
  });
}
WAVEGATE_EXPORT Error hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 1;
  if (greatest != nullptr) *greatest = -1;
  return kSuccess;
}

WAVEGATE_EXPORT Error hipSetDeviceFlags(unsigned flags) {
  return Call([&] { OfThisDevice<Settings>().flags = flags; });
}
WAVEGATE_EXPORT Error hipGetDeviceFlags(unsigned* flags) {
  return Call([&] { Out(flags) = OfThisDevice<Settings>().flags; });
}
WAVEGATE_EXPORT Error hipDeviceSetCacheConfig(int cache) {
  return Call([&] { OfThisDevice<Settings>().cache = cache; });
}
WAVEGATE_EXPORT Error hipDeviceGetCacheConfig(int* cache) {
  return Call([&] { Out(cache) = OfThisDevice<Settings>().cache; });
}
WAVEGATE_EXPORT Error hipDeviceGetLimit(size_t* value, int limit) {
  return Call([&] {
    Require(OfThisDevice<Settings>().limits.contains(limit), kUnsupportedLimit);
    Out(value) = OfThisDevice<Settings>().limits[limit];
  });
}
WAVEGATE_EXPORT Error hipDeviceSetLimit(int limit, size_t value) {
  return Call([&] {
    Require(OfThisDevice<Settings>().limits.contains(limit), kUnsupportedLimit);
    OfThisDevice<Settings>().limits[limit] = value;
  });
}

// The device has one context.
WAVEGATE_EXPORT Error hipCtxGetCurrent(void** context) {
  return Call([&] { Out(context) = &OfThisDevice<Settings>(); });
}
WAVEGATE_EXPORT Error hipCtxSetCurrent(const void* context) {
  return Call([&] { Require(context == nullptr || context == &OfThisDevice<Settings>()); });
}
WAVEGATE_EXPORT Error hipCtxCreate(void** context) { return hipCtxGetCurrent(context); }
WAVEGATE_EXPORT Error hipCtxDestroy(const void* context) { return hipCtxSetCurrent(context); }
WAVEGATE_EXPORT Error hipCtxPushCurrent(const void* context) { return hipCtxSetCurrent(context); }
WAVEGATE_EXPORT Error hipCtxPopCurrent(void** context) {
  return context == nullptr ? kSuccess : hipCtxGetCurrent(context);
}
WAVEGATE_EXPORT Error hipDevicePrimaryCtxRetain(void** context) { return hipCtxGetCurrent(context); }
WAVEGATE_EXPORT Error hipDevicePrimaryCtxRelease(int number) { return hipSetDevice(number); }
WAVEGATE_EXPORT Error hipDevicePrimaryCtxGetState(int /*number*/, unsigned* flags, int* is_active) {
  if (is_active != nullptr) *is_active = 1;
  return hipGetDeviceFlags(flags);
}

}  // namespace wavegate::hip
