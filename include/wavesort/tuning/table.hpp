// The numbers of the work on sorted keys and on tables.
#pragma once

#include <bit>
#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The tile in which runs are numbered. It is large, as that of a scan is.
constexpr tile_shape run_shape(std::size_t item_bytes) {
  if (item_bytes <= 4) return {256, 32, 4};
  return {512, item_bytes <= 8 ? 16U : item_bytes <= 16 ? 8U : 1U, item_bytes <= 16 ? 2U : 1U};
}

/// The rounds that sort strings a word at a time, before a comparator takes what still ties. Each costs a dozen
/// launches whether or not it has work, and a comparator is slow only on long runs.
constexpr unsigned string_rounds(u64 rows) { return larger(static_cast<unsigned>(std::bit_width(rows)) / 5, 1); }

// The numbers below were not measured.

/// After so many words of numbers or columns of strings, a comparator takes all the columns that are left. A round with
/// no work costs about the same at any size, while the comparator's time grows with the rows that tie, so a longer
/// table can afford more rounds.
constexpr unsigned table_steps(u64 rows) {
  return static_cast<unsigned>(
      lesser<u64>(larger(static_cast<unsigned>(std::bit_width(rows)) / 4, 2) + (rows >> 19), 40));
}

/// The columns that one launch copies to the device. They take under half of the 4 KiB that its arguments may have.
inline constexpr unsigned columns_per_launch = 16;

/// The kernels that compare rows. They wait for memory, so they have as many blocks as their registers allow.
inline constexpr tile_shape filter_rows_shape{256, 1, 4};
inline constexpr tile_shape find_depths_shape{256, 1, 4};
inline constexpr tile_shape merge_ties_shape{256, 1, 3};
/// One lane follows a pair of strings for at most so many bytes, which is what its wave reads in one step.
inline constexpr unsigned longest_lane_prefix = 256;
/// A wave that follows a pair has so many words a lane in flight, and prefetches so many such stretches ahead.
inline constexpr unsigned followed_words = 4;
inline constexpr unsigned followed_ahead = 4;

struct table_settings {
  /// The sort of a shorter table takes the time of its launches, so `top_k_columns` gains nothing from a sample.
  u64 fewest_sampled_rows = u64{1} << 19;
};

/// Only the tests change them.
template <class Config>
inline constexpr table_settings table_settings_of{};

/// The rows that `top_k_columns` samples from each group, or zero if that would be over a quarter of them. A sample of
/// s leaves about k * length / s candidates, so the two sorts have the least work at the root of k * length.
constexpr u64 sample_width(u64 rows, u64 groups, u64 k, table_settings settings) {
  const u64 length = rows / larger(groups, 1);
  const auto spare_bits = static_cast<unsigned>(std::bit_width(length / larger(k, 1)));
  return rows < settings.fewest_sampled_rows || spare_bits < 5 ? 0 : k << (spare_bits - 1) / 2;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
