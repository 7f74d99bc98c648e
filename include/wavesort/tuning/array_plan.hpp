// The numbers by which the sort of one array samples its keys and prices its choices. Measured on an H100.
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

/// Prices are in partition passes over the array. They were fitted so that the cheapest map is the fastest, by timing
/// each map on the benchmark's real keys, in seven types and from 2^17 to 2^26.
namespace price {

/// Of a pass that maps its keys to a window, and of one that searches a list. Each adds to the histogram too.
inline constexpr float windowed_pass = 1.12F;
inline constexpr float listed_pass = 1.4F;
/// Of counting a large range, which is all that one of equal keys needs, and of splitting it after that.
inline constexpr float count = 1;
inline constexpr float split = 1.1F;
inline constexpr float on_chip = 1.1F;

/// How many times a search for the buckets, the sort on chip and a level of splitting wait for the whole GPU.
inline constexpr float waits_a_search = 1.1F;
inline constexpr float waits_on_chip = 0.7F;
inline constexpr float waits_a_level = 4.5F;

/// Says how far a measure has gone from where an effect begins to where it is complete.
struct ramp {
  float begins;
  float complete;

  WAVESORT_DEVICE float operator()(float measure) const {
    return __saturatef((measure - begins) * (1 / (complete - begins)));
  }
};

/// The share of keys in buckets that are too large, by the typical bucket's share of the largest block.
WAVESORT_DEVICE float overflowing(float fill) { return ramp{0.9F, 1.05F}(fill); }
/// The sort on chip takes this much longer if each key comes many times, or if the leading digits are so uneven that
/// the next ones will be too. Beside the pass over a wide key, repeats count for less.
WAVESORT_DEVICE float crowded_by_repeats(float repeats, bool wide) {
  return (wide ? 0.5F : 1.1F) * ramp{0, 22}(repeats);
}
WAVESORT_DEVICE float crowded_by_skew(float skew) { return 0.9F * ramp{2.5F, 6.5F}(skew); }
/// The fullest bucket is the last to finish, and may prove too large. `fill` is one where it is plainly so.
WAVESORT_DEVICE float waits_for_fullest(float fill) { return 0.5F * ramp{0.2F, 1}(fill)*ramp{0.2F, 1}(fill); }
/// Keys that each come hundreds of times make some bucket slow to sort, or too large, which costs this many waits.
WAVESORT_DEVICE float waits_for_repeats(float repeats) { return 2 * ramp{64, 256}(repeats); }

/// A key in a bucket that just fits expects `mates` others in the sample. Chance alone seldom gives it this many.
WAVESORT_DEVICE float plainly_large(float mates) { return mates + 2 * sqrtf(mates) + 1.5F; }
/// With this many twins, its bucket is taken to be large whatever else it holds.
WAVESORT_DEVICE float plainly_common(float mates) { return mates / 2 + 1; }
/// A bucket with this many blocks' worth of different keys is split twice.
inline constexpr float blocks_split_twice = 64;
/// If more than one sample in this many has no twin, the keys are taken to be too many to list, and a bucket of twins
/// to hide other keys.
inline constexpr unsigned samples_a_single = 32;

}  // namespace price

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
