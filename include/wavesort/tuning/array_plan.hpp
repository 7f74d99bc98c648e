// The numbers by which the sort of one array samples its keys and makes its plan. Measured on an H200.
#pragma once

#include <bit>
#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The words of shared memory in which a block of the histogram counts.
constexpr unsigned histogram_words(gpu_family family) {
  return family == gpu_family::hopper || extra_shared_memory != 0 ? 16384U : 8192U;
}

/// The multi-level sort counts a tile in up to four equal batches.
constexpr unsigned tile_counter_items(unsigned pass_items) {
  unsigned batches = 4;
  while (pass_items % batches != 0) --batches;
  return pass_items / batches;
}
inline constexpr unsigned tile_counter_columns = 8;
/// A level of splitting counts this many keys a thread at a time, and up to this many tiles for one ticket.
constexpr unsigned level_counter_items(std::size_t key_bytes) {
  return key_bytes <= 4 ? 16 : key_bytes <= 8 ? 8 : key_bytes <= 32 ? 4 : 1;
}
inline constexpr unsigned most_tiles_counted_together = 4;

/// A thread of a pass maps this many keys to their steps at a time. Fewer make the passes of 32-bit keys a tenth
/// slower.
WAVESORT_HOST_DEVICE constexpr unsigned keys_mapped_together(std::size_t key_bytes) { return key_bytes <= 4 ? 8 : 4; }

/// It stores this many rows of its stage at a time, and what is left over one by one.
WAVESORT_HOST_DEVICE constexpr unsigned rows_stored_together(unsigned pass_items) {
  return pass_items % 8 == 0 ? 8 : pass_items < 12 && pass_items % 3 == 0 ? 3 : 4;
}

/// A thread copies this many of its `items` at a time. A block that is alone on its multiprocessor needs more in
/// flight.
constexpr unsigned items_moved_together(std::size_t key_bytes, unsigned items, bool is_alone) {
  return is_alone ? ceil_div(items, 2) : key_bytes <= 8 ? 8 : key_bytes <= 16 ? 4 : 1;
}

/// A block sorts a sample of at most this many codes, in at most 32 KiB, with up to four codes a thread.
inline constexpr unsigned most_samples = 2048;
constexpr unsigned sample_rows(unsigned threads, std::size_t code_bytes) {
  const auto fitting = static_cast<unsigned>(lesser<std::size_t>(most_samples, 32768 / code_bytes));
  return lesser(std::bit_floor(larger(fitting / threads, 1)), 4);
}
/// The survey of 2^`size_bits` keys takes 2^this samples, if the block can hold them.
WAVESORT_HOST_DEVICE constexpr unsigned survey_sample_bits(unsigned size_bits) { return larger(size_bits, 19) - 10; }
/// A large range's sample has 2^this keys for each bucket, if the block can hold them.
inline constexpr unsigned oversampling_bits = 4;
/// It goes by a digit unless that would make some bucket this many times as long as splitters would.
inline constexpr unsigned uneven_digit_factor = 3;
/// A large range has at least 2^this buckets, and the scratch has room for this many splitters a tile.
inline constexpr unsigned least_splitter_bits = 3;
inline constexpr unsigned splitters_per_tile = 16;

/// A window leaves out this part of the sample at each end, as outliers.
inline constexpr unsigned samples_per_outlier = 256;

/// Keys count as repeating if the sample has more than this many of them twice.
inline constexpr unsigned few_repeated_keys = 2;
/// They count as clustered if more than `few_close_keys` pairs of samples are closer than 2^-`cluster_bits` of the span
/// of the `neighbouring_samples` on either side. The bins of the on-chip sort could not tell such keys apart.
inline constexpr unsigned few_close_keys = 1;
WAVESORT_HOST_DEVICE constexpr unsigned cluster_bits(std::size_t code_bytes) { return code_bytes <= 4 ? 20 : 24; }
inline constexpr unsigned neighbouring_samples = 7;

/// A shortcut may have one sample in this many overflow its bucket.
inline constexpr unsigned samples_per_overflow = 64;
/// The samples that show a bucket to be too long, if one that just fits has `just_fits` on average. While those are few
/// this allows for chance, but not for more than chance gives to the fullest of a digit's buckets of `even` samples
/// each.
WAVESORT_DEVICE unsigned too_many_samples(float just_fits, float even) {
  const float by_chance = lesser(just_fits + 2 * sqrtf(just_fits), even + 4 * sqrtf(even)) + 3;
  return static_cast<unsigned>(larger(0.8F * just_fits, by_chance));
}
/// How full a shortcut's buckets may be on average. With several digits the sample cannot see single buckets.
WAVESORT_HOST_DEVICE constexpr float acceptable_fullness(unsigned digits) { return digits == 1 ? 0.85F : 0.5F; }

/// What the steps of a sort cost. The unit is the time that a partition pass spends on moving the array.
struct step_costs {
  float pass;
  float by_value;     ///< what a map of float values adds to each pass
  float search;       ///< what splitters add to the first pass and to the histogram
  float level;        ///< of splitting: a count and a pass, both by splitters
  float level_waits;  ///< which a level takes even for one short range
  float on_chip;      ///< for keys that are spread evenly over their bucket
  float on_chip_repeats;
  float on_chip_clusters;
};
/// A wait for the whole GPU costs `wait`.
WAVESORT_HOST_DEVICE constexpr step_costs step_costs_for(std::size_t code_bytes, std::size_t item_bytes, float wait) {
  // The time of a pass, as the bytes of an item. Items of over 8 bytes have shorter tiles, and take a little longer.
  const auto moved = static_cast<float>(item_bytes <= 8 ? 8 : item_bytes + 2);
  return {.pass = 1 + 2 * wait,
          .by_value = 0.25F,
          .search = 8 / moved,
          .level = 1 + 12 / moved,
          .level_waits = 10 * wait,
          .on_chip = 1.5F,
          .on_chip_repeats = 2.5F + 6 * wait,
          .on_chip_clusters = 6 * static_cast<float>(code_bytes + 2) / moved + 6 * wait};
}

/// The lanes that look for the ends of one bucket together.
inline constexpr unsigned lanes_a_search = 8;

/// The most blocks that look for order in the input.
inline constexpr unsigned most_order_checks = 256;
/// The keys that are probed before a whole array is read for order.
inline constexpr unsigned probes = 32;

/// An array in order but for one part in this many, at its end, is sorted by merging that tail with the rest.
inline constexpr unsigned longest_tail = 8;
/// A tile on each multiprocessor takes as long as this many waits for the whole GPU.
inline constexpr unsigned grid_barriers_per_tile = 2;

/// The tail's passes are mostly waiting, so the array must have the work of this many waits.
inline constexpr unsigned waits_for_merging = 4;
/// A falling array is reversed unless this many neighbours tie, since each of them steps over the others.
inline constexpr unsigned longest_reversed_tie = 16;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
