// Waits for a stream, and tells of bad input that only the device could see.
#pragma once

#include <wavesort/launch/device_state.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Returns the runtime's error, or `hipErrorInvalidValue` for a fault of a call on `stream` or in any graph on its
/// device, which need not be the current one. `last_error_message` names it. Each fault is returned once.
[[nodiscard]] static inline hipError_t synchronize(hipStream_t stream = nullptr) {
  detail::clear_error_message();
  stream = detail::explicit_stream(stream);
  int current = 0;
  int device = 0;
  hipError_t error = detail::check_runtime("waiting for the stream", hipStreamSynchronize(stream));
  if (error == hipSuccess) error = detail::query_devices(stream, current, device);
  if (error == hipSuccess && device != current) error = detail::check_runtime("changing device", hipSetDevice(device));
  if (error != hipSuccess) return error;
  error = detail::take_fault(device, stream, true);
  if (device != current) static_cast<void>(hipSetDevice(current));
  return error;
}

}  // namespace wavesort::inline WAVESORT_RELEASE
