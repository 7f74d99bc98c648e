// The numbers by which the sort of one array samples its keys and makes its plan. Measured on an H100.
#pragma once

#include <bit>
#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The words of shared memory in which a block of the histogram counts, or a block of the survey keeps its sample.
constexpr unsigned histogram_words(gpu_family family) {
  return family == gpu_family::hopper || extra_shared_memory != 0 ? 16384U : 8192U;
}

/// A tile is counted in up to four equal batches.
constexpr unsigned tile_counter_items(unsigned pass_items) {
  unsigned batches = 4;
  while (pass_items % batches != 0) --batches;
  return pass_items / batches;
}
inline constexpr unsigned tile_counter_columns = 8;

/// A thread of a pass maps this many keys to their steps at a time. Fewer make the passes of 32-bit keys a tenth
/// slower.
WAVESORT_HOST_DEVICE constexpr unsigned keys_mapped_together(std::size_t key_bytes) { return key_bytes <= 4 ? 8 : 4; }

/// It stores this many rows of its tile at a time.
constexpr unsigned rows_stored_together(unsigned pass_items) { return pass_items % 8 == 0 ? 8 : 4; }

/// A thread copies this many items at a time.
constexpr unsigned items_moved_together(std::size_t key_bytes) { return key_bytes <= 8 ? 8 : key_bytes <= 16 ? 4 : 1; }

/// A sampled code takes 12 more bytes, in the hash table and its counts.
constexpr unsigned sample_rows(gpu_family family, unsigned threads, std::size_t code_bytes) {
  const std::size_t fitting = 5 * histogram_words(family) / (code_bytes + 12) / threads;
  return static_cast<unsigned>(lesser<std::size_t>(std::bit_floor(fitting), 8));
}

/// A window is widened at each end by a quarter or by a thirty-second.
inline constexpr unsigned wide_margin_shift = 2;
inline constexpr unsigned narrow_margin_shift = 5;

/// A window of magnitudes reaches this many doublings past the sample.
inline constexpr unsigned spare_magnitudes = 3;

/// The lanes that look for the ends of one bucket together.
inline constexpr unsigned lanes_a_search = 8;

/// The most blocks that look for order in the input.
inline constexpr unsigned most_order_checks = 256;
/// The keys that are probed before a whole array is read for order, or a large range is split.
inline constexpr unsigned probes = 32;
/// So many show in which bit a large range's keys first differ. They seldom miss padding that is one key in twenty.
inline constexpr unsigned probes_for_top = 128;
/// A large range gives a key a step of its own, at the cost of one bit of its digit, if this many probes find it.
inline constexpr unsigned probes_for_pivot = 4;

/// An array in order but for one part in this many, at its end, is sorted by merging that tail with the rest.
inline constexpr unsigned longest_tail = 8;
/// A tile on each multiprocessor takes as long as this many waits for the whole GPU.
inline constexpr unsigned waits_a_tile = 2;

/// The tail's passes are mostly waiting, so the array must have the work of this many waits.
inline constexpr unsigned waits_for_merging = 4;
/// A falling array is reversed unless this many neighbours tie, since each of them steps over the others.
inline constexpr unsigned longest_reversed_tie = 16;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
