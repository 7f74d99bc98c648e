// The state of the emulated GPU that tests set and inspect. It is one for the process.
#pragma once

#include <pthread.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <hip/emulator/types.hpp>

#pragma GCC visibility push(default)
namespace wavesort::emulator {

inline constexpr unsigned default_resident_blocks = 4;
inline constexpr unsigned default_multiprocessors = 2;

inline constexpr int max_devices = 2;

/// Whose `hipMallocAsync` and `hipFreeAsync` the device has.
enum class pool_model : u8 {
  none,  ///< they are not supported, as on a fractional vGPU. The library treats a Radeon in the same way
  hip,   ///< they fail while another blocking stream captures
  cuda,
};

struct machine_state {
  u64 seed = 0;
  bool has_seed = false;
  unsigned resident_blocks = default_resident_blocks;
  unsigned multiprocessors = default_multiprocessors;
  std::size_t shared_bytes = max_shared_bytes;
  u64 launches = 0;
  int devices = 1;
  std::size_t memory_bytes = device_memory_bytes;
  pool_model pools{};
  bool has_pools_setting = false;
  bool streams_are_busy = false;
  std::array<u64, max_devices> null_stream_ids{1, 2};
  u64 last_stream_id = max_devices;
  u64 device_waits = 0;
  u64 fallible_calls = 0;
  u64 calls_to_failure = 0;
  hipError_t injected_error = hipSuccess;
  std::size_t live_allocations = 0;
};

inline constinit machine_state machine;
inline constinit thread_local int current_device = 0;
inline constinit thread_local std::array<char, 768> fault_text{};

/// Guards the state that host threads share. A call that runs work holds it throughout, so one kernel runs at a time.
class machine_lock {
 public:
  machine_lock() { pthread_mutex_lock(&mutex_); }
  ~machine_lock() { pthread_mutex_unlock(&mutex_); }
  machine_lock(const machine_lock&) = delete;
  machine_lock& operator=(const machine_lock&) = delete;

 private:
  static inline pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

inline u64 seed_while_locked() {
  if (!machine.has_seed) {
    const char* text = std::getenv("WAVESORT_SEED");
    machine.seed = text != nullptr && *text != '\0' ? std::strtoull(text, nullptr, 0) : 1;
    machine.has_seed = true;
  }
  return machine.seed;
}

inline pool_model pools_while_locked() {
  if (!machine.has_pools_setting) {
    const char* text = std::getenv("WAVESORT_EMULATED_RADEON");
    machine.pools = text != nullptr && *text == '1' ? pool_model::none : is_nvidia ? pool_model::cuda : pool_model::hip;
    machine.has_pools_setting = true;
  }
  return machine.pools;
}

/// Counts a call that `fail_call` can reach, and gives the error that it must return.
inline hipError_t fallible_call() {
  ++machine.fallible_calls;
  if (machine.calls_to_failure == 0) return hipSuccess;
  return --machine.calls_to_failure == 0 ? machine.injected_error : hipSuccess;
}

/// Keeps the message for `last_fault`, and prints it, since the program may only look at the error code.
[[gnu::format(printf, 1, 2), gnu::cold]] inline void report_fault(const char* format, ...) {
  std::array<char, 640> cause{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(cause.data(), cause.size(), format, arguments);
  va_end(arguments);
  std::snprintf(fault_text.data(), fault_text.size(), "%s [WAVESORT_SEED=%llu, %u lanes, %u resident blocks]",
                cause.data(), static_cast<unsigned long long>(seed_while_locked()), lanes_per_wave,
                machine.resident_blocks);
  std::fprintf(stderr, "wavesort emulator: %s\n", fault_text.data());
}

/// The environment's WAVESORT_SEED, or 1, until `set_seed`. A launch's schedule does not depend on earlier launches,
/// so the seed repeats a failure when its test runs alone.
inline u64 seed() {
  const machine_lock lock;
  return seed_while_locked();
}

inline void set_seed(u64 value) {
  const machine_lock lock;
  machine.seed = value;
  machine.has_seed = true;
}

/// The most blocks that are in flight at once.
inline unsigned resident_blocks() {
  const machine_lock lock;
  return machine.resident_blocks;
}

inline void set_resident_blocks(unsigned count) {
  const machine_lock lock;
  machine.resident_blocks = count == 0 ? 1 : count;
}

/// What device queries report. It does not limit `resident_blocks`.
inline unsigned multiprocessors() {
  const machine_lock lock;
  return machine.multiprocessors;
}

inline void set_multiprocessors(unsigned count) {
  const machine_lock lock;
  machine.multiprocessors = count == 0 ? 1 : count;
}

/// The most shared memory that a block may have, which is never more than `max_shared_bytes`.
inline std::size_t shared_bytes() {
  const machine_lock lock;
  return machine.shared_bytes;
}

inline void set_shared_bytes(std::size_t bytes) {
  const machine_lock lock;
  machine.shared_bytes = bytes < max_shared_bytes ? bytes : max_shared_bytes;
}

/// The emulated vendor's, or `none` if the environment's WAVESORT_EMULATED_RADEON is 1, until `set_memory_pools`.
inline pool_model memory_pools() {
  const machine_lock lock;
  return pools_while_locked();
}

inline void set_memory_pools(pool_model model) {
  const machine_lock lock;
  machine.pools = model;
  machine.has_pools_setting = true;
}

/// One device or two. They are alike, and allocate from one heap.
inline void set_devices(int count) {
  const machine_lock lock;
  machine.devices = count < 2 ? 1 : max_devices;
}

inline void set_memory_bytes(std::size_t bytes) {
  const machine_lock lock;
  machine.memory_bytes = bytes;
}

/// While this is set, queries of streams and events answer `hipErrorNotReady`, as if their work were still running.
inline void set_streams_busy(bool busy) {
  const machine_lock lock;
  machine.streams_are_busy = busy;
}

/// How many calls so far would have waited for the whole device on a GPU, as `hipFree` does.
inline u64 device_wait_count() {
  const machine_lock lock;
  return machine.device_waits;
}

/// The last fault that this host thread met, or "".
inline const char* last_fault() { return fault_text.data(); }

inline std::size_t live_allocations() {
  const machine_lock lock;
  return machine.live_allocations;
}

/// Kernels run so far. A captured launch counts at each replay, and not when it is recorded.
inline u64 launch_count() {
  const machine_lock lock;
  return machine.launches;
}

/// Allocations, registrations, memsets, copies, launches and device queries called so far, captured or not.
inline u64 call_count() {
  const machine_lock lock;
  return machine.fallible_calls;
}

/// Makes the `k`-th of those calls from now do nothing and return `error`. 1 is the next; 0 cancels.
inline void fail_call(u64 k, hipError_t error = hipErrorUnknown) {
  const machine_lock lock;
  machine.calls_to_failure = k;
  machine.injected_error = error;
}

/// Whether the call that `fail_call` chose is still to come.
inline bool failure_pending() {
  const machine_lock lock;
  return machine.calls_to_failure != 0;
}

/// Restores what the functions above set, and cancels `fail_call`, when it goes out of scope.
class scoped_settings {
 public:
  scoped_settings() = default;
  ~scoped_settings() {
    set_seed(seed_);
    set_resident_blocks(resident_blocks_);
    set_multiprocessors(multiprocessors_);
    set_shared_bytes(shared_bytes_);
    set_memory_pools(pools_);
    set_devices(1);
    set_memory_bytes(device_memory_bytes);
    set_streams_busy(false);
    fail_call(0);
  }
  scoped_settings(const scoped_settings&) = delete;
  scoped_settings& operator=(const scoped_settings&) = delete;

 private:
  u64 seed_ = seed();
  unsigned resident_blocks_ = resident_blocks();
  unsigned multiprocessors_ = multiprocessors();
  std::size_t shared_bytes_ = shared_bytes();
  pool_model pools_ = memory_pools();
};

}  // namespace wavesort::emulator
#pragma GCC visibility pop
