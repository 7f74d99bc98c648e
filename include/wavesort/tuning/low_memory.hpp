// The tuning constants of the low-memory sort, which sorts a few chunks and merges them page by page. None has been
// timed. They determine the size of scratch, so they are the same on all GPUs.
#pragma once

#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The maximum number of sorted chunks that are merged. Sorting a chunk takes scratch of up to twice its size, which
/// with 16 chunks is an eighth of the data. It is also the largest number for which a 32-lane wave has two lanes per
/// chunk.
inline constexpr unsigned max_merged_chunks = 16;

struct low_memory_settings {
  /// Scratch may take an eighth of the data plus this many bytes.
  u64 fixed_bytes = u64{4} << 20;
  /// Every sorted chunk may leave one page partly merged. Those pages together stay under half of `fixed_bytes`.
  u64 largest_page_bytes = u64{128} << 10;
  unsigned min_chunks = 1;
  unsigned max_chunks = max_merged_chunks;
  u64 max_blocks = ~u64{0};  ///< per launch. With fewer blocks than pages, each block takes several pages
};

/// Only the tests change these settings, so that a short array has many pages.
template <class Config>
inline constexpr low_memory_settings low_memory_settings_of{};

/// A value of up to this size is staged in shared memory. A wider one fills enough of a memory sector to be gathered
/// directly.
inline constexpr std::size_t widest_staged_value = 8;

/// The block that merges a page, where `bytes` is the larger of the sizes of a key and a staged value. Each shape holds
/// a little more than a power of two, and has an odd number of items per thread, which avoids bank conflicts. For up to
/// 128 bytes, two blocks fit in 64 KiB. A Config's tile is meant for a partition pass, so it is used only if it is
/// smaller.
constexpr tile_shape page_merge_shape(std::size_t bytes, tile_shape configured) {
  const tile_shape tuned = bytes <= 4     ? tile_shape{384, 11, 3}
                           : bytes <= 8   ? tile_shape{256, 9, 3}
                           : bytes <= 16  ? tile_shape{256, 5, 3}
                           : bytes <= 32  ? tile_shape{192, 3, 2}
                           : bytes <= 64  ? tile_shape{320, 1, 2}
                           : bytes <= 128 ? tile_shape{192, 1, 2}
                                          : tile_shape{128, 1, 1};
  return configured.threads != 0 && capacity_of(configured) < capacity_of(tuned) ? configured : tuned;
}

/// The search for splits uses one thread per page, so small blocks spread it over more multiprocessors.
inline constexpr tile_shape page_split_shape{64, 1, 2};

/// The block that evicts pages. A thread holds a whole key, so wide keys need more registers and allow fewer blocks.
constexpr tile_shape eviction_shape(std::size_t key_bytes) { return {256, 1, key_bytes <= 32 ? 6U : 2U}; }
/// A thread that copies pieces has this many loads in flight.
WAVESORT_HOST_DEVICE constexpr unsigned pieces_copied_together(std::size_t piece_bytes) {
  return piece_bytes <= 4 ? 8 : piece_bytes <= 8 ? 4 : piece_bytes <= 16 ? 2 : 1;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
