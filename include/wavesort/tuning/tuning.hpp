// Chooses the kernel shapes of a radix sort from a Config, the item sizes and the GPU family. It also holds the tuning
// constants of the radix sort's kernels and of the kernels that all algorithms share.
#pragma once

#include <bit>
#include <wavesort/tuning/array_plan.hpp>
#include <wavesort/tuning/even_split.hpp>
#include <wavesort/tuning/hopper.hpp>
#include <wavesort/tuning/portable.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Returns the policy of the first row of the table that is wide enough for the key and the value.
template <std::size_t Rows>
constexpr sort_policy look_up(const tuning_row (&table)[Rows], unsigned key_bytes, unsigned value_bytes) {
  for (const tuning_row& row : table) {
    if (key_bytes <= row.key_bytes && value_bytes <= row.value_bytes) return row.policy;
  }
  // A user's key may be wider than any row. The last row's tiles then shrink to use the same amount of memory.
  sort_policy policy = table[Rows - 1].policy;
  const auto shrink = [&](tile_shape& shape) {
    const unsigned capacity = larger(capacity_of(shape) * table[Rows - 1].key_bytes / key_bytes, max_wave_size);
    shape.threads = lesser(shape.threads, capacity / max_wave_size * max_wave_size);
    shape.items = capacity / shape.threads;
  };
  shrink(policy.pass);
  for (unsigned c = 0; c <= largest_class; ++c) shrink(policy.bucket[c]);
  return policy;
}

/// The bytes of shared memory that a pass may use if `blocks` blocks are to share a multiprocessor. It leaves 1 KiB for
/// the sort's plan.
constexpr std::size_t pass_shared_bytes(gpu_family family, unsigned blocks) {
  // A small NVIDIA multiprocessor has 100 KiB, of which the driver takes 1 KiB per block. Its registers hold two
  // blocks.
  const std::size_t kibibytes = family == gpu_family::hopper   ? 226 / blocks
                                : family == gpu_family::turing ? 98 / lesser(blocks, 2)
                                : family == gpu_family::rdna   ? 128 / blocks
                                                               : 64 / blocks;
  return excess(lesser(kibibytes * 1024, shared_memory_limit(family)) + extra_shared_memory / blocks, 1024);
}

/// Whether a plain (not pipelined) pass moves a key and its value, of `item_bytes` together, as one unit. It then holds
/// both in registers while it ranks. At 16 bytes that spills on sm_86, and lowers a gfx1030's occupancy from three
/// blocks to two.
constexpr bool pairs_in_plain_pass(gpu_family family, std::size_t item_bytes) {
  return item_bytes <= 8 || family == gpu_family::cdna;
}

/// A `tile_shape` as a type, because nvcc needs a kernel's template argument to be one. Zero threads means "not given".
template <unsigned Threads, unsigned Items, unsigned Blocks>
struct shape_setting {
  static constexpr bool given = Threads != 0;
  static constexpr tile_shape shape{Threads, Items, Blocks};
  static_assert(!given || (Threads % max_wave_size == 0 && Threads <= 1024 && Items >= 1 && Blocks >= 1),
                "wavesort: a tile_shape has a multiple of 64 threads, up to 1,024, and at least one item and block");
};

template <class Config>
using tile_setting = shape_setting<Config::tile.threads, Config::tile.items, Config::tile.blocks>;

/// The tuning of a radix sort. Its parameters are only those that change the kernels, so Configs that differ in other
/// ways share their kernels.
template <unsigned KeyBytes, unsigned ValueBytes, class Tile, class OnChip, bool PipelinesTile>
struct sort_tuning {
  static_assert(KeyBytes <= 256,
                "wavesort: a key has at most 256 bytes; sort a smaller key with the rest as its value");

  /// The first on-chip size class in use. If a Config gives an on-chip shape, that is the largest class and the only
  /// one.
  static constexpr unsigned first_class = OnChip::given ? largest_class : 0;
  static constexpr unsigned usual_class = OnChip::given ? largest_class : largest_class - 1;

  /// The keys per thread of the histogram kernel, which is bound by memory and only needs many loads in flight.
  static constexpr unsigned counted_items = Tile::given ? 4 : lesser(larger(64 / KeyBytes, 1), 16);

  /// The histogram's counters take just over half of a CDNA compute unit's LDS. Only one block fits there, so it has
  /// twice the threads.
  static constexpr tile_shape histogram(gpu_family family) {
    if (Tile::given) return {Tile::shape.threads, counted_items, 1};
    return family == gpu_family::cdna ? tile_shape{1024, counted_items, 1} : tile_shape{512, counted_items, 2};
  }

  /// The block of the survey, which samples the keys and checks whether they are already in order. That check reads two
  /// keys per item.
  static constexpr tile_shape survey{Tile::given ? Tile::shape.threads : 512,
                                     lesser(2 * counted_items, Tile::given ? 4 : 16), 1};

  static constexpr sort_policy on(gpu_family family) {
    sort_policy policy = family == gpu_family::hopper ? look_up(hopper_table, KeyBytes, ValueBytes)
                         : family == gpu_family::cdna ? look_up(cdna_table, KeyBytes, ValueBytes)
                                                      : look_up(rdna_table, KeyBytes, ValueBytes);
    if (Tile::given) {
      policy.pass = Tile::shape;
      policy.pipelined = PipelinesTile ? Tile::shape : tile_shape{};
    }
    for (tile_shape& shape : policy.bucket) shape = OnChip::given ? OnChip::shape : shape;
    const tile_shape largest = policy.bucket[largest_class];
    const bool doubles = family == gpu_family::hopper && !OnChip::given && largest.blocks == 2;
    policy.bucket[doubled_class] = doubles ? tile_shape{2 * largest.threads, largest.items, 1} : largest;
    return policy;
  }
};

/// Whether a Config's `tile` describes a pipelined pass. Only the tests and the tuner set this.
template <class Config>
inline constexpr bool pipelines_tile = false;

template <class Config, unsigned KeyBytes, unsigned ValueBytes>
using tuning_for = sort_tuning<KeyBytes, ValueBytes, tile_setting<Config>,
                               shape_setting<Config::on_chip.threads, Config::on_chip.items, Config::on_chip.blocks>,
                               pipelines_tile<Config>>;

/// The block of a batched sort. It is the same on every GPU, because its capacity is part of the interface. It holds at
/// most 4,096 items and 32 KiB of keys or value pieces, which together with the bins fits in 64 KiB.
constexpr tile_shape batch_shape(tile_shape configured, std::size_t item_bytes) {
  if (configured.threads != 0) return configured;
  const auto capacity = static_cast<unsigned>(std::bit_floor(32768 / larger(item_bytes, 8)));
  const unsigned threads = larger(capacity / (item_bytes <= 4 ? 16 : item_bytes <= 8 ? 8 : 4), max_wave_size);
  return {threads, capacity / threads, item_bytes <= 4 ? 3U : item_bytes <= 8 ? 2U : 1U};
}

/// For an input of up to this many items, fewer on-chip size classes are launched, because a launch costs more than
/// sorting short ranges in blocks that are too large for them.
inline constexpr u64 small_input = u64{1} << 20;

/// The maximum lengths for each method of sorting a short array by counting ranks. They are near the crossover points
/// on an H200.
struct short_array_limits {
  unsigned one_launch = 6144;
  unsigned one_merge = 16384;
  unsigned two_merges = 81920;
  unsigned first_run = 256;        ///< the length of the sorted runs before the first merge
  unsigned max_fan_in = 16;        ///< the maximum number of runs that are merged into one, except by the last merge
  unsigned multiprocessors = 132;  ///< a GPU with fewer than this gets lower limits
};

/// The settings of a Config that are passed at run time, so that they do not cause more kernels to be compiled.
struct plan_settings {
  unsigned small_segment = 0;
  unsigned chain_bits = 30;  ///< one chain of decoupled look-back covers fewer than 2^this items
  u32 reach = ~0U;           ///< the largest index that is kept in 32 bits. Only the tests lower it
  short_array_limits short_limits{};
  bool lists_small = false;  ///< list small segments too, so that one block can classify all the segments
};

template <class Config>
inline constexpr plan_settings settings_of{Config::small_segment};

/// The block that sorts a short array by counting ranks. Each thread searches `items` sorted runs at a time, and the
/// block keeps `rank_count_bytes` of codes in shared memory.
constexpr tile_shape rank_count_shape(gpu_family family) { return {512, 8, family == gpu_family::cdna ? 1U : 2U}; }
inline constexpr unsigned rank_count_bytes = 32768;

/// The tile of a transposition. Each thread has `transposed_at_once` loads in flight.
constexpr tile_shape transpose_shape(std::size_t item_bytes, gpu_family family) {
  const unsigned words = family == gpu_family::hopper ? 34 : 17;
  return {256, words / ceil_div(static_cast<unsigned>(item_bytes), 4), 6};
}
inline constexpr unsigned transposed_at_once = 4;

/// Values of this size or more are not moved in every pass. The keys are sorted with their positions, and the values
/// are then gathered once.
inline constexpr std::size_t wide_value_bytes = 32;
constexpr tile_shape permute_shape(std::size_t word_bytes) { return {256, word_bytes <= 4 ? 8U : 4U, 6}; }

/// The block of the kernels that use one thread per item. The grid is limited to `rounds_of_visiting` times the
/// resident blocks, and strides over the rest.
inline constexpr tile_shape visit_shape{256, 1, 5};
inline constexpr unsigned rounds_of_visiting = 16;
/// The same limit if only the device knows the number of items per group, since most of the blocks may then have
/// nothing to do.
inline constexpr unsigned rounds_of_visiting_any_width = 3;
/// The kernels that use one thread per item divide long segments into chunks of at least this length, with a limit on
/// the number of chunks.
inline constexpr unsigned visited_chunk = 2048;
inline constexpr unsigned max_visited_chunks = 8192;

/// The number of earlier tiles that a look-back reads at a time, where each thread handles `digits` digit values (one
/// or four). Reading more gains nothing.
WAVESORT_HOST_DEVICE constexpr unsigned look_back_window(unsigned digits) { return digits == 1 ? 4 : 8; }

/// The threads of a pipelined pass that only look back and store. With more, the stores come in bursts that delay the
/// loads.
inline constexpr unsigned storing_threads = 64;
/// Each storing wave has four times this many rows (of one item per lane) in flight.
inline constexpr unsigned words_stored_together = 3;
/// A ranking thread searches the splitters for this many keys at a time: the largest divisor of `items` that is at most
/// 10.
WAVESORT_HOST_DEVICE constexpr unsigned keys_classified_together(unsigned items) {
  unsigned together = 10;
  while (items % together != 0) --together;
  return together;
}
/// The pipelined pass prefetches into L2 the tile that is (grid size / this) tiles ahead. At a distance of a whole grid
/// or more, the tile is evicted before it is used.
inline constexpr unsigned prefetch_grid_divisor = 2;
/// The shared memory of a pipelined pass, apart from the staged items and the three extra bytes that each needs.
inline constexpr std::size_t pipelined_fixed_bytes = 44 * 1024;

/// Shrinks the tile of a pipelined pass, if necessary, for a device that gives a block `shared_bytes` of shared memory.
constexpr tile_shape fit_pipelined_tile(tile_shape pipelined, std::size_t item_bytes, std::size_t shared_bytes) {
  const std::size_t threads = (shared_bytes - pipelined_fixed_bytes) / (pipelined.items * (item_bytes + 3));
  return {static_cast<unsigned>(lesser<std::size_t>(threads / 64 * 64, pipelined.threads)), pipelined.items, 1};
}

/// The block that classifies segments and sorts the small ones. With 8 items per lane, a 32-lane wave holds 256 items.
inline constexpr tile_shape wave_sort_shape{128, 8, 6};
inline constexpr unsigned max_wave_sort_items = 2 * (wave_sort_shape.items / 2 + 1);
inline constexpr unsigned segments_per_thread = 4;
/// Up to this many segments are classified by one block, which clears the counters itself. They skip the smallest
/// on-chip size classes.
inline constexpr unsigned handful_of_segments = 32;
/// A classifying block takes more segments only while the grid stays at least this many times the resident blocks.
inline constexpr unsigned rounds_of_classifying = 8;
/// A wave takes about this many loads of small segments at a time, where a load is as many as it sorts together.
inline constexpr unsigned small_loads_per_wave = 4;
/// Segments of up to this many items are prefetched when they are classified. Longer ones are prefetched later, shortly
/// before they are sorted.
inline constexpr unsigned longest_early_prefetch = 32;

/// The on-chip interpolation sort finishes its bins by this many rounds of odd-even exchange. With as many bins as
/// items, random keys give a bin of more than this many items in under 1% of buckets.
inline constexpr unsigned exchange_rounds = 8;
/// The interpolation sort bins the keys a second time if a bin has more items than this.
inline constexpr unsigned uneven_bin = 2 * exchange_rounds;
/// The items per lane of the bitonic sort that finishes fuller bins. A small block seldom has a bin that is too full
/// for 8 per lane, which takes fewer registers.
constexpr unsigned bin_sort_items(unsigned capacity) { return capacity <= 4096 ? 8 : 16; }
/// The codes that a thread reads at a time when it compares neighbours.
WAVESORT_HOST_DEVICE constexpr unsigned codes_read_together(std::size_t code_bytes) { return code_bytes <= 8 ? 2 : 1; }
/// A range of up to this many keys is checked for skew only if some keys repeat, because the check would slow the sort
/// of evenly spread keys.
inline constexpr unsigned skew_check_threshold = 2048;
/// Keys are binned by their logarithms if over half of them lie within 1/this of their span, at one end.
inline constexpr unsigned skew_span_divisor = 64;
/// The block looks for a heavy (very common) key if more than one in this many of the pairs that it compares is equal.
/// That happens if one key makes up over 2% of the range.
inline constexpr unsigned keys_per_chance_repeat = 2048;
/// Once the interpolation sort has failed on this many ranges in a row, a block tries it on only one range in
/// `ranges_per_retry`, until it succeeds again.
inline constexpr unsigned failures_before_skipping = 2;
inline constexpr unsigned ranges_per_retry = 6;
/// The on-chip LSD sort ignores low bits only if there are more than this many. Checking the ties that this leaves
/// costs as much as sorting by that many more bits.
inline constexpr unsigned bits_worth_ignoring = 8;
/// The on-chip LSD sort packs this many separate fields of a code each time that it reads the code.
inline constexpr unsigned gathered_fields = 4;
/// Wide keys count as clustered, and go straight to the on-chip LSD sort, if the pairs that interpolation cannot
/// distinguish outnumber the equal pairs by more than this.
inline constexpr unsigned clustering_pairs = 3;
/// Keys that interpolation cannot distinguish get up to `settling_rounds` rounds of the bitonic sort. The block gives
/// up at once if long unsorted runs of such keys hold more than `ties_worth_settling` items, which those rounds could
/// not order.
inline constexpr unsigned settling_rounds = 4;
inline constexpr unsigned ties_worth_settling = 48;
/// It also gives up if the strips with keys out of order hold more than `count / unsettled_divisor +
/// ties_worth_settling` of a range's `count` keys, because the LSD sort is then faster.
inline constexpr unsigned unsettled_divisor = 2;

/// Finishing the buckets on chip costs more than one partition pass and less than two. An MSB sort is therefore
/// considered only for keys with more than this many digits.
inline constexpr unsigned on_chip_break_even_passes = 2;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
