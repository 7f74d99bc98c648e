// What the host needs to know of a call's stream.
#pragma once

#include <wavesort/core/error.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

struct stream_info {
  hipStream_t handle = nullptr;
  bool is_capturing = false;
  u64 id = 0;  ///< unknown under capture, where asking for it would end the capture
};

[[nodiscard]] inline hipError_t query_stream(hipStream_t handle, stream_info& stream) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  hipError_t error = hipStreamIsCapturing(handle, &status);
  stream = {handle, status != hipStreamCaptureStatusNone};
  if (error == hipSuccess && !stream.is_capturing) error = identify_stream(handle, stream.id);
  return check_runtime("the stream query", error);
}

/// Gives the current device, and the one that `stream` belongs to.
[[nodiscard]] inline hipError_t query_devices(hipStream_t stream, int& current, int& of_stream) {
  hipError_t error = hipGetDevice(&current);
  of_stream = current;
  if (error == hipSuccess && stream != nullptr) error = query_stream_device(stream, of_stream);
  return check_runtime("the device query", error);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
