// `stream_marker` as an event, for NVIDIA and the emulator.
#pragma once

#if defined(WAVESORT_EMULATOR) || defined(__HIP_PLATFORM_NVIDIA__)
#include <hip/hip_runtime.h>
#else
#include <wavesort/platform/hip_on_cuda.hpp>
#endif
#include <wavesort/platform/common.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

class stream_marker {
 public:
  [[nodiscard]] hipError_t record(hipStream_t stream) {
    const hipError_t error = event_ != nullptr ? hipSuccess : hipEventCreateWithFlags(&event_, hipEventDisableTiming);
    return error != hipSuccess ? error : hipEventRecord(event_, stream);
  }

  [[nodiscard]] bool is_reached() const { return hipEventQuery(event_) == hipSuccess; }

 private:
  hipEvent_t event_ = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
