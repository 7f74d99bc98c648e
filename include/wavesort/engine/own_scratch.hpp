// The scratch of a call that was given none.
#pragma once

#include <wavesort/engine/checks.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// It comes from the stream's pool, for which nothing waits. Where that cannot be trusted it is a plain allocation,
/// whose release waits for the device. A graph can only hold the first kind.
class own_scratch {
 public:
  own_scratch(hipStream_t stream, pool_trust trust) : stream_(stream), trust_(trust) {}

  [[nodiscard]] hipError_t allocate(std::size_t bytes) {
    hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
    const hipError_t error = trust_ == pool_trust::always ? hipSuccess : hipStreamIsCapturing(stream_, &capture);
    if (error != hipSuccess) return check_runtime("the stream query", error);
    if (capture != hipStreamCaptureStatusNone) {
      return fail(hipErrorStreamCaptureUnsupported,
                  "a graph cannot safely allocate on a Radeon or before HIP 5.5. Give this call %zu bytes of scratch",
                  bytes);
    }
    return check_allocation(bytes, despite_captures([&] {
                              return is_pooled() ? hipMallocAsync(&memory_, bytes, stream_)
                                                 : hipMalloc(&memory_, bytes);
                            }));
  }

  [[nodiscard]] void* data() const { return memory_; }

  [[nodiscard]] hipError_t release() const {
    return despite_captures([&] { return is_pooled() ? hipFreeAsync(memory_, stream_) : hipFree(memory_); });
  }

 private:
  [[nodiscard]] bool is_pooled() const { return trust_ != pool_trust::never; }

  hipStream_t stream_;
  pool_trust trust_;
  void* memory_ = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
