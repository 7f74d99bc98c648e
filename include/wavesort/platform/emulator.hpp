// The platform layer for a CPU, through the HIP runtime in the project's emulator/ folder. platform/platform.hpp
// documents the names that it defines.
#pragma once

#include <hip/hip_runtime.h>

#include <array>
#include <type_traits>
#include <wavesort/platform/event_marker.hpp>
#include <wavesort/platform/hip_floats.hpp>

#define WAVESORT_DEVICE inline
#define WAVESORT_HOST_DEVICE inline
#define WAVESORT_UNROLL
#define WAVESORT_NO_UNROLL
#define WAVESORT_LAUNCH_BOUNDS(threads, blocks)

namespace wavesort::inline WAVESORT_RELEASE::detail {

namespace emulator = ::wavesort::emulator;

using half_type = ::__half;
using bfloat16_type = ::hip_bfloat16;

inline constexpr unsigned wave_size = emulator::lanes_per_wave;
inline constexpr gpu_family device_family = emulator::is_nvidia ? gpu_family::hopper
                                            : wave_size == 64   ? gpu_family::cdna
                                                                : gpu_family::rdna;
static_assert(shared_memory_limit(device_family) <= emulator::max_shared_bytes);
inline constexpr std::size_t extra_shared_memory = 0;
using lane_mask = std::conditional_t<wave_size == 64, u64, u32>;

inline constexpr const char* platform_name = "emulator";
inline constexpr std::array platform_families{device_family};

inline unsigned lane_id() { return emulator::now.lane_id; }

// Each lane runs by itself.
inline bool is_first_active_lane() { return true; }

// The frequent operations are inlined for the reason that `switch_fiber` gives.
template <unsigned Width = wave_size>
[[gnu::always_inline]] inline lane_mask ballot(bool vote, emulator::site at = emulator::site::here()) {
  return static_cast<lane_mask>(emulator::with_group<Width>(emulator::operation::ballot, at, vote));
}

template <unsigned Width = wave_size>
[[gnu::always_inline]] inline u32 shuffle(u32 value, unsigned lane, emulator::site at = emulator::site::here()) {
  const unsigned source = emulator::lane_at(lane, Width);
  return static_cast<u32>(emulator::with_group<Width>(emulator::operation::shuffle, at, value, source));
}

template <unsigned Width = wave_size>
[[gnu::always_inline]] inline u32 shuffle_xor(u32 value, unsigned mask, emulator::site at = emulator::site::here()) {
  const unsigned source = emulator::lane_across(mask, Width);
  return static_cast<u32>(emulator::with_group<Width>(emulator::operation::shuffle, at, value, source));
}

template <unsigned Width = wave_size>
[[gnu::always_inline]] inline u32 shuffle_up(u32 value, unsigned delta, emulator::site at = emulator::site::here()) {
  const unsigned source = emulator::lane_below(delta, Width);
  return static_cast<u32>(emulator::with_group<Width>(emulator::operation::shuffle, at, value, source));
}

template <unsigned Width = wave_size>
[[gnu::always_inline]] inline void wave_barrier(emulator::site at = emulator::site::here()) {
  emulator::with_group<Width>(emulator::operation::wave_barrier, at);
}

inline u32 wave_inclusive_sum(u32 value, emulator::site at = emulator::site::here()) {
  return static_cast<u32>(emulator::with_group<wave_size>(emulator::operation::inclusive_sum, at, value));
}

inline u32 wave_max(u32 value, emulator::site at = emulator::site::here()) {
  return static_cast<u32>(emulator::with_group<wave_size>(emulator::operation::max, at, value));
}

template <emulator::atomic_integer T>
T load_relaxed(const T* from) {
  emulator::before_atomic(from);
  return *from;
}

template <emulator::atomic_integer T>
void store_relaxed(T* to, std::type_identity_t<T> value) {
  ::atomicExch(to, value);
}

inline unsigned barrier_count(bool vote, emulator::site at = emulator::site::here()) {
  return static_cast<unsigned>(__syncthreads_count(static_cast<int>(vote), at));
}

inline void release_fence() { __threadfence(); }
inline void acquire_fence() { __threadfence(); }
inline void finish_stores() {}

inline void prefetch(const void* /*address*/) {}

inline u32 pick_bytes(u32 low, u32 high, u32 picks) {
  const u64 bytes = u64{high} << 32 | low;
  u32 picked = 0;
  for (unsigned i = 0; i < 4; ++i) picked |= static_cast<u32>(bytes >> (picks >> 4 * i & 7) * 8 & 0xff) << 8 * i;
  return picked;
}

inline u32 opaque(u32 value) { return value; }

template <class T>
T* opaque_address(T* address) {
  return address;
}

template <class T>
T* device_pointer(u64 address) {
  return reinterpret_cast<T*>(address);
}

inline void assert_usage(bool condition, const char* format, auto... numbers) {
  if (!condition) emulator::fail_launch(format, numbers...);
}

inline void back_off(emulator::site at = emulator::site::here()) { emulator::sleep(at); }

template <class T>
T& block_memory() {
  static_assert(alignof(T) <= emulator::allocation_alignment);
  return *static_cast<T*>(emulator::dynamic_shared(trimmed_memory<T> ? 0 : sizeof(T)));
}

inline void wait_for_previous_kernel() {}
inline void let_next_kernel_start() {}

template <class Unit>
[[nodiscard]] hipError_t query_device(int device, device_info& info) {
  int multiprocessors = 0;
  const hipError_t error = hipDeviceGetAttribute(&multiprocessors, hipDeviceAttributeMultiprocessorCount, device);
  const emulator::pool_model pools = emulator::memory_pools();
  const pool_use pool = pools == emulator::pool_model::cuda  ? pool_use::always
                        : pools == emulator::pool_model::hip ? pool_use::in_graphs
                                                             : pool_use::never;
  info = {device_family, static_cast<unsigned>(multiprocessors), false, pool, emulator::shared_bytes()};
  return error;
}

template <class Argument>
[[nodiscard]] hipError_t query_occupancy(void (*kernel)(Argument), launch_shape shape, const device_info& /*info*/,
                                         int& blocks) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(shape.threads),
                                                      shape.shared_bytes - shape.unused_bytes);
}

inline hipStream_t explicit_stream(hipStream_t stream) { return stream; }

[[nodiscard]] inline hipError_t identify_stream(hipStream_t stream, u64& identity) {
  unsigned long long id = 0;
  const hipError_t error = hipStreamGetId(stream, &id);
  identity = id;
  return error;
}

[[nodiscard]] inline hipError_t query_stream_device(hipStream_t stream, int& device) {
  return hipStreamGetDevice(stream, &device);
}

[[nodiscard]] inline hipError_t allocate_pinned(void** memory, std::size_t bytes) {
  return hipHostMalloc(memory, bytes);
}

// A reset gives the device a new null stream.
class context_tag {
 public:
  [[nodiscard]] hipError_t tag_current() { return identify_stream(nullptr, null_stream_); }

  [[nodiscard]] bool is_current() const {
    u64 id = 0;
    return identify_stream(nullptr, id) == hipSuccess && id == null_stream_;
  }

 private:
  u64 null_stream_ = 0;
};

template <class Argument>
[[nodiscard]] hipError_t launch(void (*kernel)(Argument), launch_shape shape, hipStream_t stream, Argument argument) {
  return emulator::launch_closure([kernel, argument] { kernel(argument); }, reinterpret_cast<const void*>(kernel),
                                  {shape.blocks, shape.threads, shape.shared_bytes - shape.unused_bytes, stream});
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
