// Splits ranges that are too large for the chip by their next digit, level after level, in one launch.
#pragma once

#include <wavesort/engine/work_lists.hpp>
#include <wavesort/radix/look_back.hpp>
#include <wavesort/radix/partition.hpp>
#include <wavesort/radix/sweep_plan.hpp>

namespace wavesort::detail {

/// Each level has three phases, over all its ranges at once: prepare each range; count the digit in each tile; scan
/// each range's counts and list its buckets, while its tiles partition. It ends at the first level with no ranges.
template <class Job>
struct split_kernel {
  Job job;
  work_lists lists;
  look_back_state chains;
  u64* starts;  ///< `radix` words a range: counts, then tagged starts
  u32* range_of_tile;
  const sweep_plan* swept;  ///< if not null, the first ranges are the buckets that this sweep left
  u64 rows;                 ///< if not zero, they are this many rows
  u64 row_length;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template policy<Family>.pass;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    static constexpr unsigned digits_per_thread = ceil_div(radix, threads);
    using partition = partition_pass<Job, threads, items>;
    using code = typename Job::code;

    struct storage {
      union {
        typename partition::storage pass;
        u32 counts[radix + 1];  ///< the last takes the rows that a thread does not hold
        struct {
          typename block_scan<u64, threads>::storage scan;
          u64 starts[radix + 1];
        } split;
      } task;
      task_queue::storage queue;
    };

    static WAVESORT_DEVICE void run(const split_kernel& self, storage& shared) {
      const list_counts& counts = *self.lists.counts;
      const u64 seeds = self.swept == nullptr        ? self.rows
                        : self.swept->needs_search() ? ceil_div(self.swept->n, self.lists.window)
                                                     : 0;
      if (seeds == 0 && counts.ranges[0] == 0) return;

      task_queue queue(self.lists.counts->tasks, shared.queue);
      if (seeds != 0) {
        // A search's scattered loads queue up in one multiprocessor, so the seeds are spread over all the blocks.
        const u64 at_once = lesser(ceil_div(seeds, gridDim.x), threads);
        queue.run(ceil_div(seeds, at_once), [&](u64 task) {
          const u64 seed = threadIdx.x < at_once ? task * at_once + threadIdx.x : seeds;
          if (seed >= seeds) return;
          if (self.swept == nullptr) {
            self.lists.push_large({seed * self.row_length, self.row_length, side::input}, self.job.order.end_bit, 0);
          } else {
            list_swept_window(self, seed * self.lists.window);
          }
        });
        queue.wait();
      }
      for (unsigned level = 0;; ++level) {
        const u32 ranges = load_relaxed(&counts.ranges[level]);
        if (ranges == 0) return;
        const u32 tiles = load_relaxed(&counts.tiles[level]);
        queue.run(ranges, [&](u64 range) { prepare(self, level, static_cast<u32>(range)); });
        queue.wait();
        queue.run(tiles, [&](u64 tile) { count_tile(self, level, static_cast<u32>(tile), shared); });
        queue.wait();
        queue.run(ranges, [&](u64 range) { split_range(self, level, static_cast<u32>(range), shared); });
        queue.run(tiles, [&](u64 tile) { move_tile(self, level, static_cast<u32>(tile), shared); });
        queue.wait();
      }
    }

    /// Finds, by searching the keys, the buckets from the one at `cut` up to the one at the next cut.
    static WAVESORT_DEVICE void list_swept_window(const split_kernel& self, u64 cut) {
      const sweep_plan plan = *self.swept;
      const auto keys = self.job.keys.at(plan.result, 0);
      const auto prefix = [&](u64 i) {
        const typename Job::key key = keys.get(i);
        code swept{};
        with_swept_digits(self.job, plan, [&](const auto& job) { swept = job.order(key); });
        return static_cast<code>(swept >> plan.bucket_shift);
      };
      const u64 previous = excess(cut, self.lists.window);
      const u64 next = cut + self.lists.window;
      const code before = prefix(previous);
      const code here = prefix(cut);
      const code after = prefix(lesser(next, plan.n - 1));
      if (next < plan.n && after == here) return;  // the last cut in a bucket lists it
      const u64 begin = first_where<8>(before == here ? 0 : previous, cut, [&](u64 i) { return prefix(i) == here; });
      const u64 end = next < plan.n ? first_where<8>(cut, next, [&](u64 i) { return prefix(i) == after; }) : plan.n;
      const auto head_end = [&] { return first_where<8>(cut, end, [&](u64 i) { return prefix(i) != here; }); };
      self.lists.push_window(begin, head_end, end, plan.result, plan.bucket_top(self.job.order.end_bit), 0);
    }

    static WAVESORT_DEVICE void prepare(const split_kernel& self, unsigned level, u32 index) {
      const large_range range = self.lists.ranges_of(level)[index];
      for (unsigned digit = threadIdx.x; digit < radix; digit += threads) self.starts[u64{index} * radix + digit] = 0;
      const u64 tiles = ceil_div(range.items.length, self.lists.tile_items);
      for (u64 tile = threadIdx.x; tile < tiles; tile += threads) self.range_of_tile[range.first_tile + tile] = index;
    }

    struct located_tile {
      large_range range;
      u32 range_index;
      u32 in_range;
      u64 offset;
      unsigned count;
    };

    static WAVESORT_DEVICE located_tile locate(const split_kernel& self, unsigned level, u32 tile) {
      const u32 index = self.range_of_tile[tile];
      const large_range* const listed = self.lists.ranges_of(level) + index;
      const large_range range{listed->items, listed->first_tile, listed->top, load_relaxed(&listed->varying)};
      const u64 offset = u64{tile - range.first_tile} * self.lists.tile_items;
      return {range, index, tile - range.first_tile, offset,
              static_cast<unsigned>(lesser(range.items.length - offset, self.lists.tile_items))};
    }

    static WAVESORT_DEVICE void count_tile(const split_kernel& self, unsigned level, u32 tile, storage& shared) {
      const located_tile at = locate(self, level, tile);
      const Job& job = self.job.at_group(at.range.items.begin);
      if (at.range.top == job.order.begin_bit) return;
      const striped_layout<threads, items> layout(at.count);
      typename Job::key keys[items];
      load_keys(job, at.range.items, at.offset, layout, keys);
      const code first = job.order(job.keys.at(at.range.items.where, at.range.items.begin).get(0));
      self.chains.template clear<threads>(tile, at.in_range);
      for (unsigned digit = threadIdx.x; digit < radix; digit += threads) shared.task.counts[digit] = 0;
      __syncthreads();

      const digit_place place = job.order.digit_below(at.range.top);
      code differences = 0;
      for_rows<items>(layout.rows, [&](unsigned i) {
        const unsigned digit = job.order.digit(keys[i], place);
        atomicAdd(&shared.task.counts[i < layout.held ? digit : radix], 1U);
        const auto difference = static_cast<code>(job.order(keys[i]) ^ first);
        if (i < layout.held) differences |= difference;
      });
      const u32 varying = wave_max(bit_length(differences));
      if (lane_id() == 0 && varying > at.range.varying) {
        atomicMax(&self.lists.ranges_of(level)[at.range_index].varying, varying);
      }
      __syncthreads();
      for (unsigned digit = threadIdx.x; digit < radix; digit += threads) {
        const u32 count = shared.task.counts[digit];
        if (count != 0) fetch_add(&self.starts[u64{at.range_index} * radix + digit], count);
      }
    }

    static WAVESORT_DEVICE side target_of(const Job& job, const large_range& range, digit_place place) {
      return job.target(range.items.where, place.shift == job.order.begin_bit ? side::output : side::spare);
    }

    static WAVESORT_DEVICE void split_range(const split_kernel& self, unsigned level, u32 index, storage& shared) {
      const large_range range = self.lists.ranges_of(level)[index];
      const digit_place place = self.job.order.digit_below(range.top);
      if (range.varying <= place.shift) {
        // All its keys share this digit. Unless they are all equal, it stays put and skips to where they differ.
        if (threadIdx.x == 0 && range.varying != 0) self.lists.push_large(range.items, range.varying, level + 1);
        return;
      }

      u64* const published = self.starts + u64{index} * radix;
      u64* const starts = shared.task.split.starts;
      u64 mine[digits_per_thread];
      const unsigned first_digit = threadIdx.x * digits_per_thread;
      WAVESORT_UNROLL
      for (unsigned i = 0; i < digits_per_thread; ++i) {
        mine[i] = first_digit + i < radix ? load_relaxed(published + first_digit + i) : 0;
      }
      block_scan<u64, threads>(shared.task.split.scan).exclusive(mine, 0);
      WAVESORT_UNROLL
      for (unsigned i = 0; i < digits_per_thread; ++i) {
        if (first_digit + i < radix) {
          store_relaxed(published + first_digit + i, mine[i] | look_back_state::final_tag);
          starts[first_digit + i] = mine[i];
        }
      }
      if (threadIdx.x == 0) starts[radix] = range.items.length;
      __syncthreads();

      const side to = target_of(self.job, range, place);
      const u64 origin = range.items.begin;
      if (place.shift == self.job.order.begin_bit) {
        // That was the last digit. With no bits left, the next level copies it.
        if (threadIdx.x == 0 && to != side::output) {
          self.lists.push_large({origin, range.items.length, to}, place.shift, level + 1);
        }
        return;
      }
      self.lists.template push_partitioned<threads>(
          {origin, range.items.length, to}, [&](unsigned digit) { return starts[digit]; }, place.shift, level + 1);
    }

    static WAVESORT_DEVICE void move_tile(const split_kernel& self, unsigned level, u32 tile, storage& shared) {
      const located_tile at = locate(self, level, tile);
      const Job& job = self.job.at_group(at.range.items.begin);
      const digit_place place = job.order.digit_below(at.range.top);
      if (at.range.varying > place.shift) {
        const look_back offsets(self.chains, tile, at.in_range, at.offset + at.count == at.range.items.length, 0,
                                self.starts + u64{at.range_index} * radix, 0);
        partition::run(job, {at.range.items, at.offset, at.count, target_of(job, at.range, place), place, place.shift},
                       offsets, shared.task.pass);
      } else if (at.range.varying == 0 && !job.is_output(at.range.items.where)) {
        copy_items<threads>(job, at.range.items, at.offset, at.count, side::output);
      }
    }
  };
};

}  // namespace wavesort::detail
