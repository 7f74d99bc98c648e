// The numbers of the low-memory sort. None has been timed. Scratch follows from them, so all GPUs have the same.
#pragma once

#include <wavesort/tuning/tuning.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The most runs that are merged. A chunk's sort takes up to twice the chunk's size, which is then an eighth of the
/// data. It is also the most for which the narrowest wave has two lanes a run.
inline constexpr unsigned most_merged_chunks = 16;

struct low_memory_settings {
  /// Scratch may take an eighth of the data and this.
  u64 fixed_bytes = u64{4} << 20;
  /// Every run may leave a page partly merged. Those pages together stay under half of `fixed_bytes`.
  u64 largest_page_bytes = u64{128} << 10;
  unsigned fewest_chunks = 1;
  unsigned most_chunks = most_merged_chunks;
  u64 most_blocks = ~u64{0};  ///< of a launch. With fewer blocks than pages, each takes several
};

/// Only the tests change them, so that a short array has many pages.
template <class Config>
inline constexpr low_memory_settings low_memory_settings_of{};

/// A value of up to this size passes through shared memory. A wider one fills enough of a memory sector to be gathered.
inline constexpr std::size_t widest_staged_value = 8;

/// The block that merges a page, where `bytes` is the larger of a key and a staged value. Each holds a little more than
/// a power of two, and has an odd number of items a thread, which spreads a wave over the banks of shared memory. Up to
/// 128 bytes, two blocks fit 64 KiB. A Config's tile is meant for a partition pass, so it counts only if it is smaller.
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

/// The search for splits takes a thread a page, so small blocks spread it over more multiprocessors.
inline constexpr tile_shape page_split_shape{64, 1, 2};

/// A thread holds a whole key, so a wide one needs the registers of several blocks.
constexpr tile_shape eviction_shape(std::size_t key_bytes) { return {256, 1, key_bytes <= 32 ? 6U : 2U}; }
/// A thread that copies pieces has this many loads in flight.
WAVESORT_HOST_DEVICE constexpr unsigned pieces_copied_together(std::size_t piece_bytes) {
  return piece_bytes <= 4 ? 8 : piece_bytes <= 8 ? 4 : piece_bytes <= 16 ? 2 : 1;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
