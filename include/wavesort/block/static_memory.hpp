// The size limit of a `__shared__` variable, and support for block sorts whose tile alone nearly reaches that limit.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

inline constexpr bool built_for_amd =
    platform_families[0] == gpu_family::cdna || platform_families[0] == gpu_family::rdna;

/// The same for all of a platform's GPUs, so the host and the device agree on the size of a sort's storage.
inline constexpr std::size_t static_memory_limit = std::size_t{built_for_amd ? 64U : 48U} * 1024;

/// On AMD, `barrier_count` uses one word of shared memory.
inline constexpr std::size_t barrier_count_bytes = built_for_amd ? sizeof(u32) : 0;

/// A sort is *tight* if its tile fits in a `__shared__` variable but its usual storage does not. It then does without
/// padding and any other extra storage. A larger tile needs dynamic shared memory anyway, so it keeps the faster form.
WAVESORT_HOST_DEVICE constexpr bool is_tight(std::size_t tile_bytes, std::size_t usual_bytes) {
  return tile_bytes <= static_memory_limit && usual_bytes + barrier_count_bytes > static_memory_limit;
}

/// Like `barrier_count`, but counts in the shared word `votes`, which the block may use for other data before and
/// after.
WAVESORT_DEVICE unsigned barrier_count_in(u32& votes, unsigned thread, bool vote) {
  const auto in_wave = static_cast<u64>(ballot(vote));
  __syncthreads();
  if (thread == 0) votes = 0;
  __syncthreads();
  if (thread % wave_size == 0 && in_wave != 0) {
    atomicAdd(&votes, count_ones(static_cast<u32>(in_wave)) + count_ones(static_cast<u32>(in_wave >> 32)));
  }
  __syncthreads();
  const unsigned count = votes;
  __syncthreads();
  return count;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
