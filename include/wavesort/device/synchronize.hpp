// Waits for a stream, and tells of bad input that only the device could see.
#pragma once

#include <wavesort/engine/faults.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Returns the runtime's error, or `hipErrorInvalidValue` for a fault of a call on `stream` or in any graph on this
/// device. `last_error_message` names it. Each fault is returned once.
[[nodiscard]] inline hipError_t synchronize(hipStream_t stream = nullptr) {
  detail::clear_error_message();
  int device = 0;
  hipError_t error = detail::check_runtime("waiting for the stream", hipStreamSynchronize(stream));
  if (error == hipSuccess) error = detail::check_runtime("the device query", hipGetDevice(&device));
  return error != hipSuccess ? error : detail::take_fault(device, stream, true);
}

}  // namespace wavesort::inline WAVESORT_RELEASE
