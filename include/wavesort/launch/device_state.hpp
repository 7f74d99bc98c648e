// What the library keeps between calls, for each device.
#pragma once

#include <wavesort/launch/fault_record.hpp>
#include <wavesort/launch/scratch_cache.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The state belongs to one context. `hipDeviceReset` frees the memory that it points to and starts a new context, so
/// the old state is never found again.
struct device_state {
  int device = 0;
  context_tag context;
  device_state* older = nullptr;
  fault_record faults;
  scratch_cache scratch;
};

struct device_states {
  u32 lock;  ///< held while a state is added
  device_state* newest;
};

/// The state of `device`, which is the current one. It is null if no call has needed any.
[[nodiscard]] inline device_state* find_device_state(int device) {
  device_state* state = load_acquire(process_state<device_states>().newest);
  while (state != nullptr && (state->device != device || !state->context.is_current())) state = state->older;
  return state;
}

[[nodiscard]] inline hipError_t find_or_add_device_state(int device, device_state*& state) {
  state = find_device_state(device);
  if (state != nullptr) return hipSuccess;
  auto& states = process_state<device_states>();
  const scoped_spin_lock lock(states.lock);
  state = find_device_state(device);
  if (state != nullptr) return hipSuccess;
  context_tag context;
  const hipError_t error = with_relaxed_capture([&] { return context.tag_current(); });
  if (error != hipSuccess) return check_runtime("the device query", error);
  state = new device_state{device, context, states.newest, {}, {}};
  atomic_swap(states.newest, state);
  return hipSuccess;
}

[[nodiscard]] inline hipError_t take_fault(int device, hipStream_t stream, waited_for waited) {
  device_state* const state = find_device_state(device);
  return state != nullptr ? state->faults.take(stream, waited) : hipSuccess;
}

/// Calls `allocate()`. If the device is out of memory, frees the cached scratch and calls it again.
template <class Allocate>
[[nodiscard]] hipError_t allocate_or_release(Allocate allocate) {
  hipError_t error = allocate();
  int device = 0;
  if (error != hipErrorOutOfMemory || hipGetDevice(&device) != hipSuccess) return error;
  device_state* const state = find_device_state(device);
  if (state == nullptr || state->scratch.is_empty()) return error;
  static_cast<void>(hipGetLastError());
  error = with_relaxed_capture([&] { return state->scratch.release(); });
  return error != hipSuccess ? error : allocate();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
