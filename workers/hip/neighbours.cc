// What programs need to start, beside HIP itself.

#include <bit>
#include <cstdint>

#include "workers/hip/call.h"

namespace wavegate::hip {

// NOLINTBEGIN(bugprone-reserved-identifier): host code that uses _Float16 takes these from libamdhip64.
WAVEGATE_EXPORT float __gnu_h2f_ieee(uint16_t half) {
  return static_cast<float>(std::bit_cast<_Float16>(half));
}
WAVEGATE_EXPORT uint16_t __gnu_f2h_ieee(float value) {
  return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
}
// NOLINTEND(bugprone-reserved-identifier)

// librocm_smi64, without which the clients of rocBLAS and hipBLASLt abort. The device has no sensors.
constexpr int kSmiSuccess = 0;
constexpr int kSmiNotSupported = 2;

WAVEGATE_EXPORT int rsmi_init() { return kSmiSuccess; }
WAVEGATE_EXPORT int rsmi_shut_down() { return kSmiSuccess; }
WAVEGATE_EXPORT int rsmi_num_monitor_devices(uint32_t* count) {
  *count = 1;
  return kSmiSuccess;
}
WAVEGATE_EXPORT int rsmi_dev_pci_id_get(uint32_t /*device*/, uint64_t* id) {
  *id = 0;
  return kSmiSuccess;
}
WAVEGATE_EXPORT int rsmi_dev_metrics_xcd_counter_get(uint32_t /*device*/, uint16_t* dies) {
  *dies = 1;
  return kSmiSuccess;
}
WAVEGATE_EXPORT int rsmi_dev_gpu_clk_freq_get() { return kSmiNotSupported; }
WAVEGATE_EXPORT int rsmi_dev_gpu_metrics_info_get() { return kSmiNotSupported; }
WAVEGATE_EXPORT int rsmi_status_string(int status, const char** text) {
  *text = status == kSmiSuccess ? "success" : "wavegate's device has no sensors";
  return kSmiSuccess;
}

}  // namespace wavegate::hip
