// A caching allocator for one device, which serves the calls that pass no scratch.
//
// A cached block may be used again at once on the stream that last used it, because stream order separates the two
// calls. Another stream may use it only after that work has finished, so no stream ever waits for another.
#pragma once

#include <bit>
#include <span>
#include <utility>
#include <wavesort/core/utility.hpp>
#include <wavesort/launch/stream.hpp>
#include <wavesort/platform/process.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The runtime refuses most of what this does while any stream captures, so call it inside `with_relaxed_capture`.
class scratch_cache {
 public:
  struct block {
    void* memory = nullptr;
    std::size_t bytes = 0;  ///< zero for an unused entry
    bool is_leased = false;
    u64 stream = 0;  ///< the id of the last stream that used it
    stream_marker last_use;
  };

  /// The cache holds at most this fraction of the device's memory.
  static constexpr std::size_t share_of_memory = 64;

  /// Leases a block of at least `bytes`. `leased` stays null if the cache has no room for one, or the device has none.
  /// To make room, it passes blocks that `stream` could use to `free(memory)`, which returns a `hipError_t`.
  template <class Free>
  [[nodiscard]] hipError_t lease(std::size_t bytes, u64 stream, Free free, block*& leased) {
    void* evicted[max_blocks]{};
    hipError_t error = hipSuccess;
    {
      const scoped_spin_lock lock(lock_);
      if (limit_ == 0) error = find_limit();
      leased = best_fit(bytes, stream);
      if (leased == nullptr) leased = make_room(bytes, stream, evicted);
      if (leased == nullptr) return error;
      leased->is_leased = true;
      if (leased->memory != nullptr) return hipSuccess;
    }
    error = free_each(evicted, free);
    void* memory = nullptr;
    if (error == hipSuccess) error = hipMalloc(&memory, leased->bytes);
    const scoped_spin_lock lock(lock_);
    leased->memory = memory;
    if (error != hipSuccess) forget(*std::exchange(leased, nullptr));
    return error;
  }

  /// Ends a lease, once all the work that uses the block is on `stream`. If that fails, the block is freed.
  [[nodiscard]] hipError_t give_back(block& leased, const stream_info& stream) {
    const hipError_t error = leased.last_use.record(stream.handle);
    if (error != hipSuccess) static_cast<void>(hipFree(leased.memory));
    const scoped_spin_lock lock(lock_);
    leased.stream = stream.id;
    leased.is_leased = false;
    if (error != hipSuccess) forget(leased);
    return error;
  }

  /// Frees every block that no call has on lease. If there is one, that waits for the device.
  [[nodiscard]] hipError_t release() {
    void* released[max_blocks]{};
    {
      const scoped_spin_lock lock(lock_);
      for (unsigned i = 0; i < max_blocks; ++i) {
        if (!blocks_[i].is_leased) released[i] = forget(blocks_[i]);
      }
    }
    return free_each(released, [](void* memory) { return hipFree(memory); });
  }

  [[nodiscard]] bool is_empty() {
    const scoped_spin_lock lock(lock_);
    return cached_bytes_ == 0;
  }

 private:
  static constexpr unsigned max_blocks = 64;
  /// The runtimes map device memory in pages of this size, so a smaller block could cost as much.
  static constexpr std::size_t page_bytes = std::size_t{2} << 20;

  [[nodiscard]] hipError_t find_limit() {
    std::size_t available = 0;
    std::size_t total = 0;
    const hipError_t error = hipMemGetInfo(&available, &total);
    // One page is left for the library's other allocations.
    limit_ = excess(total / share_of_memory / page_bytes, 1) * page_bytes;
    return error;
  }

  static bool is_usable(const block& cached, u64 stream) {
    return cached.bytes != 0 && !cached.is_leased && (cached.stream == stream || cached.last_use.is_reached());
  }

  block* best_fit(std::size_t bytes, u64 stream) {
    block* best = nullptr;
    for (block& each : blocks_) {
      // Among blocks of one size, prefer the stream's own, which needs no event query.
      const bool is_better = best == nullptr || each.bytes < best->bytes ||
                             (each.bytes == best->bytes && each.stream == stream && best->stream != stream);
      if (each.bytes >= bytes && is_better && is_usable(each, stream)) best = &each;
    }
    return best;
  }

  /// Reserves an entry for a new block. Its size is rounded up to a power of two where there is room, so that slowly
  /// growing requests seldom need a new block.
  block* make_room(std::size_t bytes, u64 stream, std::span<void*> evicted) {
    bytes = ceil_div(bytes, page_bytes) * page_bytes;
    block* unused = nullptr;
    std::size_t busy_bytes = 0;
    for (block& each : blocks_) {
      if (each.bytes == 0) unused = &each;
      if (!is_usable(each, stream)) busy_bytes += each.bytes;
    }
    if (busy_bytes + bytes > limit_) return nullptr;
    if (unused == nullptr || cached_bytes_ + bytes > limit_) {
      for (unsigned i = 0; i < max_blocks; ++i) {
        if (!is_usable(blocks_[i], stream)) continue;
        evicted[i] = forget(blocks_[i]);
        unused = &blocks_[i];
      }
    }
    if (unused == nullptr) return nullptr;
    unused->bytes = lesser(std::bit_ceil(bytes), limit_ - cached_bytes_);
    cached_bytes_ += unused->bytes;
    return unused;
  }

  /// Returns the memory, which is then the caller's to free.
  void* forget(block& cached) {
    cached_bytes_ -= std::exchange(cached.bytes, 0);
    cached.is_leased = false;
    return std::exchange(cached.memory, nullptr);
  }

  template <class Free>
  [[nodiscard]] static hipError_t free_each(std::span<void* const> all, Free free) {
    hipError_t first_error = hipSuccess;
    for (void* const memory : all) {
      const hipError_t error = memory != nullptr ? free(memory) : hipSuccess;
      if (first_error == hipSuccess) first_error = error;
    }
    return first_error;
  }

  u32 lock_ = 0;
  std::size_t limit_ = 0;
  std::size_t cached_bytes_ = 0;
  block blocks_[max_blocks];
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
