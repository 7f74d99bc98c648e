// Splits the ranges that are too large for the chip by their next digit: all of one level at once.
#pragma once

#include <wavesort/radix/pass/digit_counter.hpp>
#include <wavesort/radix/pass/look_back.hpp>
#include <wavesort/radix/pass/move_items.hpp>
#include <wavesort/radix/pass/workspace.hpp>
#include <wavesort/radix/plan/key_sample.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// All that a block needs to move one tile.
struct tile_task {
  item_move move;
  range_tile tile;
  look_back offsets;
  unsigned digit;
};

/// A level has three phases: prepare each range; count the digit in each tile; and scan each range's counts and list
/// its buckets, while its tiles move. A bucket in which one key is common gives that key a step to itself, so that it
/// is split no further.
template <class Job, unsigned Threads, unsigned Items>
class split_level {
  using code = typename Job::wide_code;
  using counter = tile_counter<Job, Threads, Items>;
  static constexpr unsigned digits_per_thread = ceil_div(radix, Threads);

 public:
  union storage {
    typename counter::storage counts;
    struct {
      typename block_scan<u64, Threads>::storage scan;
      u64 starts[radix + 1];
    } split;
  };

  /// `map` is in shared memory too. Each task leaves its range's map there.
  WAVESORT_DEVICE split_level(const Job& job, const split_space& space, unsigned level, key_map<Job>& map,
                              storage& shared)
      : job_(job), space_(space), level_(level), map_(map), shared_(shared) {}

  /// Runs all but the moves, and returns how many tiles there are to move. If none, no level follows.
  WAVESORT_DEVICE u32 begin(task_queue& queue) const {
    const u32 ranges = load_relaxed(&space_.lists.counts->ranges[level_]);
    if (ranges == 0) return 0;
    const u32 tiles = load_relaxed(&space_.lists.counts->tiles[level_]);
    for (u64 i = queue.open(ranges); i < ranges; i = queue.next()) prepare(static_cast<u32>(i));
    queue.wait();
    for (u64 i = queue.open(tiles); i < tiles; i = queue.next()) count_tile(static_cast<u32>(i));
    queue.wait();
    for (u64 i = queue.open(ranges); i < ranges; i = queue.next()) list_buckets(static_cast<u32>(i));
    return tiles;
  }

  /// One thread calls this.
  [[nodiscard]] WAVESORT_DEVICE tile_task task(u32 tile) const {
    const u32 index = space_.range_of_tile[tile];
    const large_range range = listed(index);
    range_tile items = tile_of(range, tile);
    item_move move = range.varying == 0 && !job_.is_output(range.items.where) ? item_move::copy : item_move::none;
    if (is_split(range)) {
      set_map(range);
      move = item_move::partition;
      items.target = target_of(range);
    }
    const bool last = items.offset + items.count == range.items.length;
    return {move, items, {space_.chains, tile, tile - range.first_tile, last, 0, starts_of(index)}, 0};
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE large_range& entry(u32 index) const { return space_.lists.ranges_of(level_)[index]; }
  [[nodiscard]] WAVESORT_DEVICE u64* starts_of(u32 index) const { return space_.starts + u64{index} * radix; }

  [[nodiscard]] WAVESORT_DEVICE large_range listed(u32 index) const {
    const large_range& range = entry(index);
    return {range.items, range.first_tile, range.top, load_relaxed(&range.varying), range.pivot};
  }

  [[nodiscard]] WAVESORT_DEVICE range_tile tile_of(const large_range& range, u32 tile) const {
    const u64 offset = u64{tile - range.first_tile} * space_.lists.tile_items;
    const auto count = static_cast<unsigned>(lesser(range.items.length - offset, space_.lists.tile_items));
    return {range.items, offset, count, side::output};
  }

  [[nodiscard]] WAVESORT_DEVICE code probe(item_range range, unsigned index, unsigned count = probes) const {
    return job_.order(job_.at_group(range.begin).keys.at(range.where, range.begin).get(range.length * index / count));
  }

  [[nodiscard]] WAVESORT_DEVICE digit_place place_of(const large_range& range) const {
    return range.pivot != 0 ? digit_place{range.top - least_level_bits, least_level_bits}
                            : job_.order.digit_below(range.top);
  }

  /// Once it is counted, whether this level's digit is the first in which its keys differ.
  [[nodiscard]] WAVESORT_DEVICE bool is_split(const large_range& range) const {
    return range.varying != 0 && range.varying > place_of(range).shift && range.varying <= range.top;
  }

  [[nodiscard]] WAVESORT_DEVICE side target_of(const large_range& range) const {
    return job_.target(range.items.where, place_of(range).shift == job_.order.begin_bit ? side::output : side::spare);
  }

  WAVESORT_DEVICE void set_map(const large_range& range) const {
    const code pivot = range.pivot != 0 ? probe(range.items, range.pivot - 1) : 0;
    map_ = key_map<Job>::of_prefix(pivot, place_of(range), range.pivot != 0 ? map_kind::codes : map_kind::bits);
    if (range.pivot != 0) map_.set_pivot(job_.order, pivot);
  }

  WAVESORT_DEVICE void prepare(u32 index) const {
    const item_range items = entry(index).items;
    WAVESORT_NO_UNROLL
    for (unsigned digit = opaque(threadIdx.x); digit < radix; digit += Threads) starts_of(index)[digit] = 0;
    u32* const range_of_tile = space_.range_of_tile + entry(index).first_tile;
    WAVESORT_NO_UNROLL
    for (u64 tile = threadIdx.x; tile * space_.lists.tile_items < items.length; tile += Threads)
      range_of_tile[tile] = index;

    if (threadIdx.x < wave_size && entry(index).top != 0) read_probes(entry(index));
  }

  /// One wave calls together.
  WAVESORT_DEVICE void read_probes(large_range& range) const {
    const unsigned mine = opaque(threadIdx.x) % probes;
    const code probed = probe(range.items, mine);
    const code reference = probe(range.items, 0);
    code differences = 0;
    unrolled<probes_for_top / probes>(
        [&](unsigned i) { differences |= probe(range.items, i * probes + mine, probes_for_top) ^ reference; });
    unsigned top = range.top;
    // If no probe differs in the first level's digit, it goes by one lower down. The count shows if that was wrong.
    const unsigned seen = wave_max(bit_length(differences));
    if (level_ == 0 && seen != 0 && seen <= job_.order.digit_below(top).shift) top = seen + 1;
    // Probes are compared by a hash, since any key will do as a pivot.
    const u32 commonest = wave_max(warp_match<probes, 12>::peers(scrambled(probed)).count * probes + mine);
    if (threadIdx.x != 0) return;
    range.top = top;
    // One digit often parts a common key from the rest of a whole segment, and more cheaply.
    if (range.items.where == side::input || top <= job_.order.begin_bit + radix_bits) return;
    if (commonest / probes >= probes_for_pivot) range.pivot = commonest % probes + 1;
  }

  WAVESORT_DEVICE void count_tile(u32 tile) const {
    const u32 index = space_.range_of_tile[tile];
    const large_range range = listed(index);
    if (range.top == 0) return;
    const range_tile items = tile_of(range, tile);
    const Job& job = job_.at_group(range.items.begin);
    expect_keys<Threads>(job, items);
    const code reference = probe(range.items, 0);
    space_.chains.template clear<Threads>(tile, tile - range.first_tile);
    if (threadIdx.x == 0) set_map(range);
    __syncthreads();
    counter counts(job, map_, reference, shared_.counts);
    counts.add(range.items, items.offset, items.offset + items.count);
    const u32 varying = wave_max(bit_length(counts.differences));
    if (lane_id() == 0 && varying > range.varying) atomicMax(&entry(index).varying, varying);
    counts.for_counts([&](unsigned /*index*/, unsigned digit, u32 count) {
      if (count != 0) fetch_add(starts_of(index) + digit, count);
    });
  }

  WAVESORT_DEVICE void list_buckets(u32 index) const {
    const large_range range = listed(index);
    if (!is_split(range)) {
      // Unless its keys are all equal, it stays put and skips to where they differ.
      if (threadIdx.x == 0 && range.varying != 0) space_.lists.push_large(range.items, range.varying, level_ + 1);
      return;
    }

    u64* const starts = shared_.split.starts;
    u64 mine[digits_per_thread];
    const unsigned first = opaque(threadIdx.x) * digits_per_thread;
    unrolled<digits_per_thread>(
        [&](unsigned i) { mine[i] = first + i < radix ? load_relaxed(starts_of(index) + first + i) : 0; });
    block_scan<u64, Threads>(shared_.split.scan).exclusive(mine, 0);
    unrolled<digits_per_thread>([&](unsigned i) {
      if (first + i >= radix) return;
      store_relaxed(starts_of(index) + first + i, mine[i] | look_back_state::final_tag);
      starts[first + i] = mine[i];
    });
    if (threadIdx.x == 0) starts[radix] = range.items.length;
    if (threadIdx.x == 0) set_map(range);
    __syncthreads();

    const item_range moved{range.items.begin, range.items.length, target_of(range)};
    if (map_.is_exact(job_.order)) {
      // That was the last digit. With no bits left, the next level copies it if it must.
      if (threadIdx.x == 0) space_.lists.push_large(moved, 0, level_ + 1);
      return;
    }
    space_.lists.template push_partitioned<Threads>(
        moved, [&](unsigned digit) { return starts[digit]; },
        [&](unsigned digit) { return map_.top_of(job_.order, digit); }, level_ + 1);
  }

  const Job& job_;
  const split_space& space_;
  unsigned level_;
  key_map<Job>& map_;
  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
