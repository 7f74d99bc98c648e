// Scratch that outlives a call: `scratch_buffer`, which the caller owns, and the release of the library's cached
// scratch.
#pragma once

#include <span>
#include <utility>
#include <wavesort/call/checks.hpp>
#include <wavesort/launch/device_state.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Owns device memory for `options::scratch`, so that a loop allocates only once. It serves one call at a time. Growing
/// or destroying it waits for the device, so do neither during a graph capture, nor while a graph that uses the memory
/// may still run.
class scratch_buffer {
 public:
  scratch_buffer() = default;
  scratch_buffer(scratch_buffer&& other) noexcept : memory_(std::exchange(other.memory_, {})) {}
  scratch_buffer& operator=(scratch_buffer other) noexcept {
    std::swap(memory_, other.memory_);
    return *this;
  }
  ~scratch_buffer() { static_cast<void>(release()); }

  /// Grows the buffer to at least `bytes`, discarding its contents if it must reallocate. After a failure it is empty.
  [[nodiscard]] hipError_t reserve(std::size_t bytes) {
    detail::clear_error_message();
    if (bytes <= size()) return hipSuccess;
    void* memory = nullptr;
    hipError_t error = release();
    if (error == hipSuccess) error = detail::allocate_or_release([&] { return hipMalloc(&memory, bytes); });
    if (error != hipSuccess) return detail::check_allocation(bytes, error);
    memory_ = {static_cast<std::byte*>(memory), bytes};
    return hipSuccess;
  }

  [[nodiscard]] std::byte* data() const { return memory_.data(); }
  [[nodiscard]] std::size_t size() const { return memory_.size(); }
  operator std::span<std::byte>() const { return memory_; }

 private:
  hipError_t release() { return memory_.empty() ? hipSuccess : hipFree(std::exchange(memory_, {}).data()); }

  std::span<std::byte> memory_;
};

/// Frees the scratch that the library has cached on the current device for calls that were given none. If there is any,
/// it waits for the device. Later calls allocate again as needed.
[[nodiscard]] inline hipError_t release_scratch() {
  detail::clear_error_message();
  int device = 0;
  hipError_t error = hipGetDevice(&device);
  detail::device_state* const state = error == hipSuccess ? detail::find_device_state(device) : nullptr;
  if (state != nullptr) error = detail::with_relaxed_capture([&] { return state->scratch.release(); });
  return detail::check_runtime("freeing scratch", error);
}

}  // namespace wavesort::inline WAVESORT_RELEASE
