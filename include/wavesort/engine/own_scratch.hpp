// The scratch of a call that was given none.
#pragma once

#include <wavesort/engine/checks.hpp>

namespace wavesort::detail {

/// It comes from the stream's pool, for which nothing waits. Where that cannot be trusted it is a plain allocation,
/// whose release waits for the device. A graph can only hold the first kind.
class own_scratch {
 public:
  own_scratch(hipStream_t stream, bool pool_is_sound) : stream_(stream), pooled_(pool_is_sound) {}

  [[nodiscard]] hipError_t allocate(std::size_t bytes) {
    hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
    hipError_t error = pooled_ ? hipSuccess : hipStreamIsCapturing(stream_, &capture);
    pooled_ = pooled_ || capture != hipStreamCaptureStatusNone;
    if (error == hipSuccess) error = pooled_ ? hipMallocAsync(&memory_, bytes, stream_) : hipMalloc(&memory_, bytes);
    return check_allocation(bytes, error);
  }

  [[nodiscard]] void* data() const { return memory_; }
  [[nodiscard]] hipError_t release() const { return pooled_ ? hipFreeAsync(memory_, stream_) : hipFree(memory_); }

 private:
  hipStream_t stream_;
  bool pooled_;
  void* memory_ = nullptr;
};

}  // namespace wavesort::detail
