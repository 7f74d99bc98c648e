// Allocates scratch for a call whose caller passed none.
#pragma once

#include <wavesort/call/checks.hpp>
#include <wavesort/launch/device_state.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A sentence to add to the error message when the scratch of `Operation` on `Groups` cannot be allocated.
template <class Operation, class Groups>
inline constexpr const char* out_of_memory_advice = nullptr;

/// The memory is usually leased from the device's `scratch_cache`. If it is too large for the cache, this call
/// allocates and frees it. During graph capture, the allocation belongs to the graph.
class own_scratch {
 public:
  own_scratch(int device, pool_use pool) : device_(device), pool_(pool) {}

  [[nodiscard]] hipError_t allocate(std::size_t bytes, hipStream_t stream, const char* advice = nullptr) {
    hipError_t error = query_stream(stream, stream_);
    if (error == hipSuccess && !stream_.is_capturing) error = find_or_add_device_state(device_, state_);
    if (error != hipSuccess) return error;
    if (stream_.is_capturing && pool_ == pool_use::never) {
      return fail(hipErrorStreamCaptureUnsupported,
                  "a graph cannot safely allocate on a Radeon, before HIP 5.5, or on a GPU without memory pools. Give "
                  "this call %zu bytes of scratch",
                  bytes);
    }
    const auto take = [&] { return stream_.is_capturing ? hipMallocAsync(&memory_, bytes, stream) : lease(bytes); };
    error = check_allocation(bytes, with_relaxed_capture(take));
    if (error != hipErrorOutOfMemory || advice == nullptr) return error;
    const auto cause = error_message();
    return fail(error, "%s. %s", cause.data(), advice);
  }

  [[nodiscard]] void* data() const { return memory_; }

  /// Call this after all the work that uses the memory has been put on the stream.
  [[nodiscard]] hipError_t release() const {
    return with_relaxed_capture(
        [&] { return leased_ != nullptr ? state_->scratch.give_back(*leased_, stream_) : free(memory_); });
  }

 private:
  [[nodiscard]] hipError_t lease(std::size_t bytes) {
    const hipError_t error = state_->scratch.lease(bytes, stream_.id, [&](void* old) { return free(old); }, leased_);
    if (leased_ != nullptr) memory_ = leased_->memory;
    if (leased_ != nullptr || (error != hipSuccess && error != hipErrorOutOfMemory)) return error;
    // A cached block is rounded up, so the exact size may still fit.
    if (error != hipSuccess) static_cast<void>(hipGetLastError());
    return allocate_or_release([&] { return allocate_for_this_call(bytes); });
  }

  /// `hipMalloc` takes a third of the time of the stream-ordered pool, but when `hipFreeAsync` frees its memory, that
  /// memory is available again only after the stream is next synchronised. So a call on a busy stream uses the pool,
  /// which recycles memory in stream order. If the pool is out of memory, an earlier call's scratch may be what fills
  /// the device, and synchronising releases it.
  [[nodiscard]] hipError_t allocate_for_this_call(std::size_t bytes) {
    if (pool_ == pool_use::always) {
      if (hipStreamQuery(stream_.handle) != hipSuccess) {
        const hipError_t error = hipMallocAsync(&memory_, bytes, stream_.handle);
        if (error != hipErrorOutOfMemory) return error;
        static_cast<void>(hipGetLastError());
      }
      if (const hipError_t error = hipStreamSynchronize(stream_.handle); error != hipSuccess) return error;
    }
    return hipMalloc(&memory_, bytes);
  }

  /// Prefers `hipFreeAsync`, because `hipFree` waits for the device.
  [[nodiscard]] hipError_t free(void* memory) const {
    return stream_.is_capturing || pool_ == pool_use::always ? hipFreeAsync(memory, stream_.handle) : hipFree(memory);
  }

  int device_;
  pool_use pool_;
  stream_info stream_;
  device_state* state_ = nullptr;
  scratch_cache::block* leased_ = nullptr;
  void* memory_ = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
