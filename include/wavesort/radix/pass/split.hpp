// Splits the ranges that are too large to sort on chip, as a sample sort does. A *level* splits all the listed large
// ranges at once, and lists their buckets for the next level or for the on-chip sort (work_lists.hpp).
#pragma once

#include <wavesort/radix/pass/digit_counter.hpp>
#include <wavesort/radix/pass/tile_task.hpp>
#include <wavesort/radix/pass/workspace.hpp>
#include <wavesort/radix/plan/key_sample.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A level has three phases. The first chooses each range's splitters from a sample. The second counts the items in
/// each bucket. The third scans each range's counts and lists its buckets, while other blocks already partition its
/// tiles. A range is partitioned by a digit, without splitters, if it has one digit left, or has two and is too long
/// for one level of splitters.
template <class Job, unsigned Threads>
class split_level {
  using code = typename Job::wide_code;
  using sample = key_sample<Job, Threads>;
  using counter = digit_counter<Job, Threads, level_counter_items(sizeof(typename Job::key)), 1, tile_counter_columns>;
  static constexpr unsigned digits_per_thread = ceil_div(radix, Threads);
  /// Codes of one digit never need splitters.
  static constexpr bool samples = Job::max_digits > 1;

 public:
  union storage {
    typename sample::storage sampling;
    struct {
      typename counter::storage counts;
      code splitters[radix];
    } counting;
    struct {
      typename block_scan<u64, Threads>::storage scan;
      u64 starts[radix + 1];
    } split;
  };

  /// `map` is in shared memory too. Each task leaves its range's map there.
  WAVESORT_DEVICE split_level(const Job& job, const split_space& space, unsigned level, key_map<Job>& map,
                              storage& shared)
      : job_(job), space_(space), level_(level), map_(map), shared_(shared) {}

  /// Runs everything but the partitioning, and returns the number of tiles to partition. Zero means that the levels are
  /// over.
  WAVESORT_DEVICE u32 begin(task_queue& queue) const {
    const u32 ranges = load_relaxed(&space_.lists.counts->ranges[level_]);
    if (ranges == 0) return 0;
    const u32 tiles = load_relaxed(&space_.lists.counts->tiles[level_]);
    for (u64 i = queue.open(ranges); i < ranges; i = queue.next()) prepare(static_cast<u32>(i));
    queue.wait();
    // The counters have 16 bits.
    const u32 fitting = larger(counter::batches_before_overflow * counter::batch / 2 / space_.lists.tile_items, 1);
    const u32 together = lesser(lesser(ceil_div(tiles, 4 * gridDim.x), max_tiles_counted_together), fitting);
    const u32 tasks = ceil_div(tiles, together);
    for (u64 i = queue.open(tasks); i < tasks; i = queue.next()) {
      const u32 end = lesser(static_cast<u32>(i + 1) * together, tiles);
      WAVESORT_NO_UNROLL
      for (auto tile = static_cast<u32>(i) * together; tile < end;) tile = count_tiles(tile, end);
    }
    queue.wait();
    for (u64 i = queue.open(ranges); i < ranges; i = queue.next()) list_buckets(static_cast<u32>(i));
    return tiles;
  }

  /// Describes how to move `tile`. One thread calls this.
  [[nodiscard]] WAVESORT_DEVICE tile_task<Job> task(u32 tile) const {
    const u32 index = space_.range_of_tile[tile];
    const large_range range = listed(index);
    range_tile items = tile_of(range, tile);
    if (!is_split(range)) {
      // Equal keys that are not yet in the output are partitioned into it by a digit of no bits.
      const bool is_copied = range.varying == 0 && !job_.is_output(range.items.where);
      map_ = key_map<Job>::of_bits({});
      return {is_copied ? item_move::partition : item_move::none, 0, items, look_back(items.offset), nullptr};
    }
    map_ = map_of(range);
    items.target = target_of(range);
    const bool last = items.offset + items.count == range.items.length;
    return {item_move::partition,
            0,
            items,
            {space_.chains, tile, tile - range.first_tile, last, 0, starts_of(index)},
            splitters_of(range)};
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE large_range& entry(u32 index) const { return space_.lists.ranges_of(level_)[index]; }
  [[nodiscard]] WAVESORT_DEVICE u64* starts_of(u32 index) const { return space_.starts + u64{index} * radix; }
  [[nodiscard]] WAVESORT_DEVICE code* splitters_of(const large_range& range) const {
    return static_cast<code*>(space_.splitters) + u64{range.first_tile} * splitters_per_tile;
  }

  [[nodiscard]] WAVESORT_DEVICE large_range listed(u32 index) const {
    const large_range& range = entry(index);
    return {range.items, range.first_tile, range.top, load_relaxed(&range.varying), range.depth};
  }

  [[nodiscard]] WAVESORT_DEVICE range_tile tile_of(const large_range& range, u32 tile) const {
    const u64 offset = u64{tile - range.first_tile} * space_.lists.tile_items;
    const auto count = static_cast<unsigned>(lesser(range.items.length - offset, space_.lists.tile_items));
    return {range.items, offset, count, side::output};
  }

  [[nodiscard]] WAVESORT_DEVICE key_map<Job> map_of(const large_range& range) const {
    return range.depth != 0 ? key_map<Job>::of_splitters(range.depth)
                            : key_map<Job>::of_bits(job_.order.digit_below(range.top));
  }

  /// After the count, whether the range's map both separates some of its keys and preserves the order of all of them.
  [[nodiscard]] WAVESORT_DEVICE bool is_split(const large_range& range) const {
    if (range.varying == 0 || range.depth != 0) return range.varying != 0;
    return range.varying > job_.order.digit_below(range.top).shift && range.varying <= range.top;
  }

  /// Buckets of equal keys are done if they land in the output. A digit other than the last yields none of those, so it
  /// writes to the spare array, and the next level then ends in the output.
  [[nodiscard]] WAVESORT_DEVICE side target_of(const large_range& range) const {
    const bool may_finish = range.depth != 0 || range.top <= job_.order.begin_bit + radix_bits;
    return job_.target(range.items.where, may_finish ? side::output : side::spare);
  }

  WAVESORT_DEVICE void prepare(u32 index) const {
    const large_range range = entry(index);
    WAVESORT_NO_UNROLL
    for (unsigned digit = opaque(threadIdx.x); digit < radix; digit += Threads) starts_of(index)[digit] = 0;
    const auto tiles = static_cast<u32>(ceil_div(range.items.length, opaque(space_.lists.tile_items)));
    WAVESORT_NO_UNROLL
    for (u32 tile = threadIdx.x; tile < tiles; tile += Threads) space_.range_of_tile[range.first_tile + tile] = index;

    if constexpr (samples) {
      const unsigned last_digit_top = job_.order.begin_bit + radix_bits;
      const bool takes_two_levels = range.items.length > u64{radix} * space_.lists.usual_bucket();
      if (range.top <= last_digit_top + (takes_two_levels ? radix_bits : 0) || level_ >= sampled_levels) return;
      const unsigned depth = lesser(depth_for(range.items.length, space_.lists.usual_bucket()),
                                    bit_length(lesser(tiles, radix) * splitters_per_tile) - 1);
      const sample keys(job_.at_group(range.items.begin), range.items, depth + oversampling_bits, shared_.sampling);
      // Partitioning by a digit needs no search. So the first level tries the leading digit in which the samples
      // differ, if that is the last digit or divides them about as evenly as splitters would. The count then shows
      // whether any keys differ above that digit, which is likely if the sample has long tails.
      const unsigned seen = bit_length(keys.least() ^ keys.greatest());
      const unsigned top = larger(seen, last_digit_top);
      const unsigned longest_run = uneven_digit_factor * keys.size() >> depth;
      const bool by_digit =
          level_ == 0 && seen != 0 &&
          (top == last_digit_top || !(keys.trails_off() || keys.has_run(longest_run, top - radix_bits)));
      if (!by_digit) keys.choose_splitters(job_, {splitters_of(range), depth});
      if (threadIdx.x == 0) (by_digit ? entry(index).top = top : entry(index).depth = depth);
    }
  }

  /// Counts the tiles from `first` up to `end` or to the end of their range, and returns the first tile not counted.
  WAVESORT_DEVICE u32 count_tiles(u32 first, u32 end) const {
    const u32 index = space_.range_of_tile[first];
    const large_range range = listed(index);
    const range_tile items = tile_of(range, first);
    const u64 last = lesser(items.offset + u64{end - first} * space_.lists.tile_items, range.items.length);
    end = first + ceil_div(static_cast<u32>(last - items.offset), opaque(space_.lists.tile_items));
    if (range.top == 0) return end;
    const Job& job = job_.at_group(range.items.begin);
    expect_keys<Threads>(job, items);
    const code reference = job.order(job.keys.at(range.items.where, range.items.begin).get(0));
    WAVESORT_NO_UNROLL
    for (u32 tile = first; tile < end; ++tile) space_.chains.template clear<Threads>(tile, tile - range.first_tile);
    splitter_tree<Job>{splitters_of(range), range.depth}.template copy_to<Threads>(shared_.counting.splitters);
    if (threadIdx.x == 0) map_ = map_of(range);
    __syncthreads();
    counter counts(job, map_, reference, shared_.counting.counts);
    counts.add(range.items, items.offset, last, counter::batch, +shared_.counting.splitters);
    const u32 varying = wave_max(bit_length(counts.differences));
    if (lane_id() == 0 && varying > range.varying) atomicMax(&entry(index).varying, varying);
    counts.for_counts([&](unsigned /*index*/, unsigned digit, u32 count) {
      if (count != 0) fetch_add(starts_of(index) + digit, count);
    });
    return end;
  }

  WAVESORT_DEVICE void list_buckets(u32 index) const {
    const large_range range = listed(index);
    if (!is_split(range)) {
      // Unless its keys are all equal, the range is listed again unmoved, with `top` set to where its keys really
      // differ.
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
    if (threadIdx.x == 0) map_ = map_of(range);
    __syncthreads();

    const item_range moved{range.items.begin, range.items.length, target_of(range)};
    if (map_.is_exact(job_.order)) {
      // That was the last digit. The next level only copies the range to the output, if it is not there yet.
      if (threadIdx.x == 0) space_.lists.push_large(moved, 0, level_ + 1);
      return;
    }
    // If segments overlap, keys can change during the count, so `varying` alone would not guarantee that `top`
    // decreases.
    const unsigned top = lesser(range.varying, range.top);
    space_.lists.template push_partitioned<Threads>(
        moved, [&](unsigned digit) { return starts[digit]; },
        [&](unsigned digit) { return map_.top_of(job_.order, digit, splitters_of(range), top); }, level_ + 1);
  }

  const Job& job_;
  const split_space& space_;
  unsigned level_;
  key_map<Job>& map_;
  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
