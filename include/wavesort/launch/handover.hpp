// Release and acquire for a whole block, which make one block's writes visible to other blocks of the same launch. A
// device-scope fence is cumulative: it covers all the writes that a barrier has ordered before it. So one thread's
// fence serves its block. That matters on an MI300, where every release writes back an L2 cache.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The whole block calls this. Its first thread then calls `signal()`, which must tell the other blocks by an atomic
/// operation.
template <class Signal>
WAVESORT_DEVICE void block_release(Signal signal) {
  finish_stores();
  __syncthreads();
  if (threadIdx.x != 0) return;
  release_fence();
  signal();
}

/// The whole block calls this once its first thread has seen the signals. It can then read what the other blocks
/// released.
WAVESORT_DEVICE void block_acquire() {
  if (threadIdx.x == 0) acquire_fence();
  finish_stores();  // on gfx9, this also waits for the cache to be invalidated
  __syncthreads();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
