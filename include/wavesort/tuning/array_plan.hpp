// The constants with which the radix sort of one array counts and samples its keys, and chooses its plan. They were
// measured on an H200.
//
// A *map* gives each key its bucket. A *shortcut* is a map that needs fewer passes than an LSD sort, but relies on the
// sample to show that its buckets fit on chip. A *level* splits all the ranges that are still too large for a block.
#pragma once

#include <bit>
#include <wavesort/tuning/policy.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The 32-bit words of shared memory that a block of the histogram kernel uses for its counters.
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
/// When a level counts its buckets, each thread takes `level_counter_items` keys at a time, and a block takes up to
/// `max_tiles_counted_together` tiles per ticket.
constexpr unsigned level_counter_items(std::size_t key_bytes) {
  return key_bytes <= 4 ? 16 : key_bytes <= 8 ? 8 : key_bytes <= 32 ? 4 : 1;
}
inline constexpr unsigned max_tiles_counted_together = 4;

/// A thread of a pass maps this many keys to their buckets at a time. With fewer, passes over 32-bit keys are 10%
/// slower.
WAVESORT_HOST_DEVICE constexpr unsigned keys_mapped_together(std::size_t key_bytes) { return key_bytes <= 4 ? 8 : 4; }

/// A thread of a pass stores this many staged items at a time, and any remainder one by one.
WAVESORT_HOST_DEVICE constexpr unsigned rows_stored_together(unsigned pass_items) {
  return pass_items % 8 == 0 ? 8 : pass_items < 12 && pass_items % 3 == 0 ? 3 : 4;
}

/// A thread copies this many of its `items` at a time. A block that is alone on its multiprocessor needs more loads in
/// flight.
constexpr unsigned items_moved_together(std::size_t key_bytes, unsigned items, bool is_alone) {
  return is_alone ? ceil_div(items, 2) : key_bytes <= 8 ? 8 : key_bytes <= 16 ? 4 : 1;
}

/// A block sorts a sample of at most this many codes, in at most 32 KiB, with up to four codes per thread.
inline constexpr unsigned max_samples = 2048;
constexpr unsigned sample_rows(unsigned threads, std::size_t code_bytes) {
  const auto fitting = static_cast<unsigned>(lesser<std::size_t>(max_samples, 32768 / code_bytes));
  return lesser(std::bit_floor(larger(fitting / threads, 1)), 4);
}
/// The survey of 2^`size_bits` keys takes 2^this samples, if the block can hold them.
WAVESORT_HOST_DEVICE constexpr unsigned survey_sample_bits(unsigned size_bits) { return larger(size_bits, 19) - 10; }
/// A large range's sample has 2^this keys for each bucket, if the block can hold them.
inline constexpr unsigned oversampling_bits = 4;
/// A large range is split by its leading digit, unless the sample shows that some bucket would then be this many times
/// as long as with splitters.
inline constexpr unsigned uneven_digit_factor = 3;
/// A large range is split into at least 2^`min_splitter_bits` buckets. The scratch holds `splitters_per_tile` splitters
/// for each of its tiles.
inline constexpr unsigned min_splitter_bits = 3;
inline constexpr unsigned splitters_per_tile = 16;

/// The window of codes that a map covers leaves out one sample in this many at each end, as outliers.
inline constexpr unsigned samples_per_outlier = 256;

/// The keys count as repeating if more than this many distinct keys occur at least twice in the sample.
inline constexpr unsigned few_repeated_keys = 2;
/// A shortcut is also priced for repeats if the probes (radix/plan/repeat_probe.hpp) find that a typical key has more
/// than `few_copies` further copies. A probe draws up to `max_probed_keys` keys. There are enough probes to find about
/// `pairs_per_copy` pairs of equal keys for each further copy that a typical key has.
inline constexpr unsigned few_copies = 4;
inline constexpr unsigned max_probed_keys = 4096;
inline constexpr unsigned pairs_per_copy = 4;
/// The keys count as clustered if more than `few_close_keys` pairs of adjacent samples are closer than
/// 2^-`cluster_bits` of the span of the `neighbouring_samples` on either side. The bins of the on-chip sort could not
/// distinguish such keys.
inline constexpr unsigned few_close_keys = 1;
WAVESORT_HOST_DEVICE constexpr unsigned cluster_bits(std::size_t code_bytes) { return code_bytes <= 4 ? 20 : 24; }
inline constexpr unsigned neighbouring_samples = 7;

/// A shortcut is acceptable if at most one sample in this many falls in a bucket that is too long to sort on chip.
inline constexpr unsigned samples_per_overflow = 64;
/// The number of samples in one bucket that shows it to be too long to sort on chip. `full_bucket` is the expected
/// number in a bucket that just fits, and `per_digit` is the expected number per digit value if the keys are uniform.
/// Small counts get a margin for chance, but no more than the fullest bucket of a uniform digit would need.
WAVESORT_DEVICE unsigned too_many_samples(float full_bucket, float per_digit) {
  const float by_chance = lesser(full_bucket + 2 * sqrtf(full_bucket), per_digit + 4 * sqrtf(per_digit)) + 3;
  return static_cast<unsigned>(larger(0.8F * full_bucket, by_chance));
}
/// The maximum mean size of a shortcut's buckets, as a fraction of what fits on chip. With several digits, the sample
/// is too small to show individual buckets, so the margin is larger.
WAVESORT_HOST_DEVICE constexpr float acceptable_fullness(unsigned digits) { return digits == 1 ? 0.85F : 0.5F; }

/// The cost of each phase of a sort. The unit is the time that a partition pass spends on moving the array.
struct phase_costs {
  float pass;
  float copy;            ///< of the whole array, if the passes end outside the output
  float window;          ///< what clamping the keys to a window, of codes or of values, adds to each pass
  float bucket_search;   ///< finding the buckets' boundaries in the swept keys
  float search;          ///< what splitters add to the first pass and to the histogram
  float level;           ///< one level: a count and a pass, both by splitters
  float level_barriers;  ///< the grid barriers of a level, which it needs even for one short range
  float on_chip;         ///< for keys that are spread evenly over their bucket
  float on_chip_repeats;
  float on_chip_clusters;
};
/// `barrier` is the cost of one grid barrier. A window and the on-chip sort both convert each float to its code, which
/// costs most where floats have no values and a pass is therefore fast.
WAVESORT_HOST_DEVICE constexpr phase_costs phase_costs_for(std::size_t code_bytes, std::size_t item_bytes,
                                                           bool of_floats, float barrier) {
  // The time of a pass, expressed in bytes per item. Items of over 8 bytes have shorter tiles, and take a little
  // longer.
  const auto moved = static_cast<float>(item_bytes <= 8 ? 8 : item_bytes + 2);
  return {.pass = 1 + 2 * barrier,
          .copy = 0.75F + barrier,
          .window = !of_floats        ? 0.05F
                    : item_bytes <= 4 ? 0.3F
                                      : 0.2F,
          .bucket_search = 3 * barrier,
          .search = 8 / moved,
          .level = 1 + 12 / moved,
          .level_barriers = 10 * barrier,
          .on_chip = of_floats && item_bytes <= 4 ? 2.25F : 1.5F,
          .on_chip_repeats = 2.5F + 6 * barrier,
          .on_chip_clusters = 6 * static_cast<float>(code_bytes + 2) / moved + 6 * barrier};
}

/// The number of lanes that search together for the boundary of one bucket.
inline constexpr unsigned lanes_per_search = 8;

/// The maximum number of blocks that check whether the input is already in order.
inline constexpr unsigned max_order_checks = 256;
/// The number of keys that are compared before the whole array is read to check its order.
inline constexpr unsigned spot_checks = 32;

/// If an array is sorted except for a tail of at most 1/this of its length, only that tail is sorted, and it is then
/// merged with the sorted prefix.
inline constexpr unsigned tail_length_divisor = 8;
/// Processing one tile on every multiprocessor takes as long as this many grid barriers.
inline constexpr unsigned grid_barriers_per_tile = 2;

/// The passes over a tail consist mostly of grid barriers, so merging is used only if a pass over the whole array would
/// take at least as long as this many barriers.
inline constexpr unsigned min_barriers_for_merging = 4;
/// A descending array is reversed unless it has a run of more than this many equal keys. To keep the sort stable, each
/// key of such a run must scan past the others.
inline constexpr unsigned longest_reversed_tie = 16;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
