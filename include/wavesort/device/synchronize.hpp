// Waits for a stream, and reports *faults*: invalid input that only the device could detect, such as a bad offset.
#pragma once

#include <wavesort/launch/device_state.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Waits for `stream`, whose device need not be the current one. Returns the runtime's error, or `hipErrorInvalidValue`
/// if the device found invalid input in a call on `stream` or in any graph on that device. `last_error_message` then
/// describes it. Each such error is returned once.
[[nodiscard]] static inline hipError_t synchronize(hipStream_t stream = nullptr) {
  detail::clear_error_message();
  stream = detail::explicit_stream(stream);
  int current = 0;
  int device = 0;
  hipError_t error = detail::check_runtime("waiting for the stream", hipStreamSynchronize(stream));
  if (error == hipSuccess) error = detail::query_devices(stream, current, device);
  if (error == hipSuccess && device != current) error = detail::check_runtime("changing device", hipSetDevice(device));
  if (error != hipSuccess) return error;
  error = detail::take_fault(device, stream, detail::waited_for::stream);
  if (device != current) static_cast<void>(hipSetDevice(current));
  return error;
}

}  // namespace wavesort::inline WAVESORT_RELEASE
