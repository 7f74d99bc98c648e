// From a Config, the item sizes and a GPU family to one policy.
#pragma once

#include <bit>
#include <wavesort/tuning/array_plan.hpp>
#include <wavesort/tuning/even_cut.hpp>
#include <wavesort/tuning/hopper.hpp>
#include <wavesort/tuning/portable.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <std::size_t Rows>
constexpr sort_policy look_up(const tuning_row (&table)[Rows], unsigned key_bytes, unsigned value_bytes) {
  for (const tuning_row& row : table) {
    if (key_bytes <= row.key_bytes && value_bytes <= row.value_bytes) return row.policy;
  }
  // A user's key may be wider than any row. Its tiles shrink to take the same room.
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

/// The shared memory that a pass may take if `blocks` are to share a multiprocessor. It leaves some for the plan.
constexpr std::size_t room_for_pass(gpu_family family, unsigned blocks) {
  // A small NVIDIA multiprocessor has 100 KiB, of which the driver takes one for each block, and registers for two.
  const std::size_t kibibytes = family == gpu_family::hopper   ? 226 / blocks
                                : family == gpu_family::turing ? 98 / lesser(blocks, 2)
                                : family == gpu_family::rdna   ? 128 / blocks
                                                               : 64 / blocks;
  return excess(lesser(kibibytes * 1024, shared_memory_limit(family)) + extra_shared_memory / blocks, 1024);
}

/// Whether a plain pass moves a key and its value, of `item_bytes` together, as one item. It then holds both in
/// registers while it ranks. With 16 bytes that spills on sm_86, and leaves a gfx1030 two blocks in place of three.
constexpr bool pairs_in_plain_pass(gpu_family family, std::size_t item_bytes) {
  return item_bytes <= 8 || family == gpu_family::cdna;
}

/// A `tile_shape` as a type, which nvcc needs of a kernel's template argument.
template <unsigned Threads, unsigned Items, unsigned Blocks>
struct shape_setting {
  static constexpr bool given = Threads != 0;
  static constexpr tile_shape shape{Threads, Items, Blocks};
  static_assert(!given || (Threads % max_wave_size == 0 && Threads <= 1024 && Items >= 1 && Blocks >= 1),
                "wavesort: a tile_shape has a multiple of 64 threads, up to 1,024, and at least one item and block");
};

template <class Config>
using tile_setting = shape_setting<Config::tile.threads, Config::tile.items, Config::tile.blocks>;

/// Holds only what changes the kernels, so configurations that differ otherwise share them.
template <unsigned KeyBytes, unsigned ValueBytes, class Tile, class OnChip, bool PipelinesTile>
struct sort_tuning {
  static_assert(KeyBytes <= 256,
                "wavesort: a key has at most 256 bytes; sort a smaller key with the rest as its value");

  /// A Config gives one on-chip shape, which then stands as the largest class and the only one.
  static constexpr unsigned first_class = OnChip::given ? largest_class : 0;
  static constexpr unsigned usual_class = OnChip::given ? largest_class : largest_class - 1;

  /// The histogram pass is bound by memory, and needs only many loads in flight.
  static constexpr unsigned counted_items = Tile::given ? 4 : lesser(larger(64 / KeyBytes, 1), 16);

  /// Its counters take just over half of a CDNA unit's LDS, so one block there has the threads of two.
  static constexpr tile_shape histogram(gpu_family family) {
    if (Tile::given) return {Tile::shape.threads, counted_items, 1};
    return family == gpu_family::cdna ? tile_shape{1024, counted_items, 1} : tile_shape{512, counted_items, 2};
  }

  /// The survey's check for order reads two keys for each item.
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

/// Whether a Config's `tile` is that of a pipelined pass. Only the tests and the tuner ask for that.
template <class Config>
inline constexpr bool pipelines_tile = false;

template <class Config, unsigned KeyBytes, unsigned ValueBytes>
using tuning_for = sort_tuning<KeyBytes, ValueBytes, tile_setting<Config>,
                               shape_setting<Config::on_chip.threads, Config::on_chip.items, Config::on_chip.blocks>,
                               pipelines_tile<Config>>;

/// The block of a batched sort. It is the same on every GPU, because its capacity is part of the interface: 32 KiB of
/// keys or of value pieces, which with the bins fits 64 KiB, and at most 4,096 items.
constexpr tile_shape batch_shape(tile_shape configured, std::size_t item_bytes) {
  if (configured.threads != 0) return configured;
  const auto capacity = static_cast<unsigned>(std::bit_floor(32768 / larger(item_bytes, 8)));
  const unsigned threads = larger(capacity / (item_bytes <= 4 ? 16 : item_bytes <= 8 ? 8 : 4), max_wave_size);
  return {threads, capacity / threads, item_bytes <= 4 ? 3U : item_bytes <= 8 ? 2U : 1U};
}

/// Up to this many items, a launch costs more than sorting short ranges in blocks that are too large for them.
inline constexpr u64 small_input = u64{1} << 20;

/// Up to which lengths an array is sorted by counting ranks. They are near where the ways cross on an H200.
struct short_array_limits {
  unsigned one_launch = 6144;
  unsigned one_merge = 16384;
  unsigned two_merges = 81920;
  unsigned first_run = 256;
  unsigned most_ways = 16;  ///< of any merge but the last
  unsigned multiprocessors = 132;
};

/// What a plan takes from a Config that no kernel is compiled for.
struct plan_settings {
  unsigned small_segment = 0;
  unsigned chain_bits = 30;  ///< a chain of look-back holds fewer than 2^this items
  u32 reach = ~0U;           ///< of a 32-bit index
  short_array_limits short_limits{};
  bool lists_small = false;  ///< so that one block can classify all the segments
};

template <class Config>
inline constexpr plan_settings settings_of{Config::small_segment};

/// A thread of the short sort searches `items` runs at a time, and its block keeps this many bytes of codes.
constexpr tile_shape rank_count_shape(gpu_family family) { return {512, 8, family == gpu_family::cdna ? 1U : 2U}; }
inline constexpr unsigned rank_count_bytes = 32768;

/// The tile of a transposition, whose threads have this many loads in flight.
constexpr tile_shape transpose_shape(std::size_t item_bytes, gpu_family family) {
  const unsigned words = family == gpu_family::hopper ? 34 : 17;
  return {256, words / ceil_div(static_cast<unsigned>(item_bytes), 4), 6};
}
inline constexpr unsigned transposed_at_once = 4;

/// Values of this size and more are not moved in every pass. The keys carry their positions, and the values follow
/// once.
inline constexpr std::size_t wide_value_bytes = 32;
constexpr tile_shape permute_shape(std::size_t word_bytes) { return {256, word_bytes <= 4 ? 8U : 4U, 6}; }

/// Work that takes a thread for each item. Its blocks stride once there would be more rounds of them than this.
inline constexpr tile_shape visit_shape{256, 1, 5};
inline constexpr unsigned rounds_of_visiting = 16;
inline constexpr unsigned visited_chunk = 2048;
inline constexpr unsigned most_visited_chunks = 8192;

/// The tiles that a look-back reads at a time, where a thread has one digit or four. More gain nothing.
WAVESORT_HOST_DEVICE constexpr unsigned look_back_window(unsigned digits) { return digits == 1 ? 4 : 8; }

/// The threads of a pipelined pass that only look back and store. More of them store in bursts, which delay the loads.
inline constexpr unsigned storing_threads = 64;
/// Each of their waves has four times this many rows in flight.
inline constexpr unsigned words_stored_together = 3;
/// A ranker searches the splitters for this many of its `items` keys at a time: the most, up to ten, that divide them.
WAVESORT_HOST_DEVICE constexpr unsigned keys_classified_together(unsigned items) {
  unsigned together = 10;
  while (items % together != 0) --together;
  return together;
}
/// The pipelined pass asks L2 for the tile this far ahead, as a share of the grid. From a whole grid on, it is evicted.
inline constexpr unsigned prefetch_grid_divisor = 2;
/// Its shared memory, but for the three bytes beside each staged item.
inline constexpr std::size_t pipelined_fixed_bytes = 44 * 1024;

/// The longest tile of a pipelined pass on a device that gives a block `shared_bytes`.
constexpr tile_shape fitted_to(tile_shape pipelined, std::size_t item_bytes, std::size_t shared_bytes) {
  const std::size_t threads = (shared_bytes - pipelined_fixed_bytes) / (pipelined.items * (item_bytes + 3));
  return {static_cast<unsigned>(lesser<std::size_t>(threads / 64 * 64, pipelined.threads)), pipelined.items, 1};
}

/// The block that classifies segments and sorts the small ones: 8 items a lane hold 256 in the narrowest wave.
inline constexpr tile_shape wave_sort_shape{128, 8, 6};
inline constexpr unsigned most_wave_sort_items = 2 * (wave_sort_shape.items / 2 + 1);
inline constexpr unsigned segments_per_thread = 4;
/// So few segments are classified by one block, which clears the counters itself, and skip the smallest classes.
inline constexpr unsigned handful_of_segments = 32;
/// Blocks take more segments each while that leaves this many rounds of blocks.
inline constexpr unsigned rounds_of_classifying = 8;
/// A wave takes about this many loads of segments at a time.
inline constexpr unsigned small_loads_a_wave = 4;
/// Segments of up to this many items are fetched toward the chip when classified, and longer ones in their turn.
inline constexpr unsigned fetched_early = 32;

/// The on-chip sort orders its bins by this many rounds of exchange. With a bin an item, chance alone gives a
/// fuller bin than that in fewer than one bucket in a hundred.
inline constexpr unsigned exchange_rounds = 8;
/// It spreads its bins again if one has more items than this.
inline constexpr unsigned uneven_bin = 2 * exchange_rounds;
/// The entries in a lane of the bitonic sort of fuller bins. The bins of a small block are seldom too full for the
/// lesser, which takes fewer registers.
constexpr unsigned bin_sort_items(unsigned capacity) { return capacity <= 4096 ? 8 : 16; }
/// The codes that a thread reads at a time when it compares neighbours.
WAVESORT_HOST_DEVICE constexpr unsigned codes_read_together(std::size_t code_bytes) { return code_bytes <= 8 ? 2 : 1; }
/// A shorter range looks for a lean only if some keys repeat, since the look would slow those that are even.
inline constexpr unsigned keys_worth_a_look = 2048;
/// Keys are binned by their logarithms if over half lie in such a part of their span, at one end.
inline constexpr unsigned leaning_part = 64;
/// A heavy key is looked for if more than one pair in this many is equal, as with a key that has over 2% of the range.
inline constexpr unsigned keys_a_chance_repeat = 2048;
/// Looking through the ties that a sort by leading bits leaves costs as much as sorting by this many more.
inline constexpr unsigned bits_worth_ignoring = 8;
/// Wide keys are clustered, and go straight to the digit sort, if this many more pairs share a spot than are equal.
inline constexpr unsigned clustering_pairs = 3;
/// Ties get so many rounds of the bitonic sort, unless long ones hold more entries than those could order.
inline constexpr unsigned settling_rounds = 4;
inline constexpr unsigned ties_worth_settling = 48;

/// An on-chip finish costs more than one partition pass and less than two.
inline constexpr unsigned passes_a_finish_must_save = 2;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
