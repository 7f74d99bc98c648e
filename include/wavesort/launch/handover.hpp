// Passes what one block wrote to other blocks of the same launch. A fence at device scope reaches all that a barrier
// has ordered, so one thread's serves its block. That matters on an MI300, where each release writes an L2 back.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The whole block calls this. Its first thread then calls `signal()`, which tells others by an atomic.
template <class Signal>
WAVESORT_DEVICE void hand_over(Signal signal) {
  finish_stores();
  __syncthreads();
  if (threadIdx.x != 0) return;
  release_fence();
  signal();
}

/// The whole block calls this once its first thread has seen the signals. It can then read what was handed over.
WAVESORT_DEVICE void take_over() {
  if (threadIdx.x == 0) acquire_fence();
  finish_stores();  // which is also how gfx9 waits for its cache to be emptied
  __syncthreads();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
