// The tuning constants of table/: sorts by several columns, and operations on sorted keys.
#pragma once

#include <bit>
#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The tile of the kernel that numbers runs of equal keys. It is large for the same reason as a scan's tile: look-back
/// limits the tiles per second.
constexpr tile_shape run_shape(std::size_t item_bytes) {
  if (item_bytes <= 4) return {256, 32, 4};
  return {512, item_bytes <= 8 ? 16U : item_bytes <= 16 ? 8U : 1U, item_bytes <= 16 ? 2U : 1U};
}

/// The number of rounds that sort strings one 64-bit word at a time, before a comparator finishes the rows that still
/// tie. Each round costs a dozen launches whether or not it has work, and the comparator is slow only on long runs of
/// tied rows.
constexpr unsigned string_rounds(u64 rows) { return static_cast<unsigned>(std::bit_width(rows)) / 5; }

// The numbers below were not measured.

/// The maximum number of stages, each of which sorts by one word of packed number columns or by one string column. A
/// comparator then takes all the remaining columns. A stage with no work costs about the same at any size, while the
/// comparator's time grows with the rows that tie, so a longer table can afford more stages.
constexpr unsigned max_table_stages(u64 rows) {
  return static_cast<unsigned>(
      lesser<u64>(larger(static_cast<unsigned>(std::bit_width(rows)) / 4, 2) + (rows >> 19), 40));
}

/// The number of column descriptors that one launch copies to the device. They take under half of the 4 KiB limit on
/// kernel arguments.
inline constexpr unsigned columns_per_launch = 16;

/// The kernels that compare rows. They are bound by memory latency, so they have as many blocks as their registers
/// allow.
inline constexpr tile_shape filter_rows_shape{256, 1, 4};
inline constexpr tile_shape find_depths_shape{256, 1, 4};
inline constexpr tile_shape merge_ties_shape{256, 1, 3};
/// A single lane compares a pair of strings for at most this many bytes, and then its whole wave takes over.
inline constexpr unsigned longest_lane_prefix = 256;
/// When a whole wave compares a pair of strings, each lane loads this many words per step, and the wave prefetches this
/// many steps ahead.
inline constexpr unsigned wave_compare_words = 4;
inline constexpr unsigned wave_compare_prefetch_steps = 4;

/// The block of `indexed_search_kernel`, whose index has up to 2^`search_index_bits` entries. The kernel is used if a
/// group has at least one needle per thread. The index has at most one entry for every `needles_per_index_entry`
/// needles that the block searches for.
constexpr tile_shape indexed_search_shape(std::size_t code_bytes) { return {1024, 1, code_bytes <= 4 ? 2U : 1U}; }
constexpr unsigned search_index_bits(std::size_t code_bytes) {
  return code_bytes <= 4 ? 12 : code_bytes <= 8 ? 11 : 10;
}
inline constexpr unsigned needles_per_index_entry = 2;

/// In a table that is one array, a thread of the filter of `top_k_columns` takes this many rows.
inline constexpr unsigned filtered_rows_per_thread = 8;

struct table_settings {
  /// The time to sort a shorter table is mostly launch overhead, so `top_k_columns` gains nothing from a sample.
  u64 min_sampled_rows = u64{1} << 19;
};

/// Only the tests change these settings.
template <class Config>
inline constexpr table_settings table_settings_of{};

/// The number of rows that `top_k_columns` samples from each group, or zero if that would be over a quarter of them. A
/// sample of s rows leaves about k * length / s candidates, so the two sorts do the least work at s = sqrt(k * length).
constexpr u64 sample_width(u64 rows, u64 groups, u64 k, table_settings settings) {
  const u64 length = rows / larger(groups, 1);
  const auto ratio_bits = static_cast<unsigned>(std::bit_width(length / larger(k, 1)));
  return rows < settings.min_sampled_rows || ratio_bits < 5 ? 0 : k << (ratio_bits - 1) / 2;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
