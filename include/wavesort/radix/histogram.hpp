// Counts every digit of one array in one pass. The last block to finish scans the counts and plans the sweep.
#pragma once

#include <bit>
#include <wavesort/engine/work_lists.hpp>
#include <wavesort/radix/look_back.hpp>
#include <wavesort/radix/partition.hpp>
#include <wavesort/radix/sweep_plan.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::detail {

/// Starts as zero.
template <class Job>
struct sweep_state {
  task_counters tasks;
  /// Counts, then tagged starts, from the most significant digit down. A short digit is counted in the top of its byte.
  u64 starts[counted_digits<Job>][radix];
  sweep_plan plan;
  u32 blocks_done;
  u32 out_of_order;
};

template <class Job>
struct histogram_kernel {
  Job job;
  array_extent extent;
  sweep_state<Job>* state;
  look_back_state chains;
  work_lists lists;  ///< all zero where no bottom level follows
  bool force_msb;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::tuning::histogram;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    static constexpr unsigned pass_threads = Job::template policy<Family>.pass.threads;
    static constexpr unsigned pass_items = Job::template policy<Family>.pass.items;

    // Two digits share a word, 16 bits each. Lanes count in different columns, which keeps them to their own banks.
    static constexpr unsigned digits = counted_digits<Job>;
    static constexpr unsigned rows = ceil_div(digits, 2) * radix;
    static constexpr unsigned columns =
        std::bit_floor(lesser(lesser(histogram_words(Family) / rows, 32), threads / 16));
    static constexpr unsigned tiles_before_overflow = 0xffff / ceil_div(threads, columns) / items;

    struct storage {
      u32 counts[rows * columns];
      digit_summary summaries[digits];
      typename scale_sampler<threads>::storage sampling;
    };

    static WAVESORT_DEVICE void run(const histogram_kernel& self, storage& shared) {
      const u64 n = self.extent.count();
      const u64 pass_tiles = ceil_div(n, tile_length(n, pass_threads, pass_items));
      for (u32 tile = blockIdx.x; tile < pass_tiles; tile += gridDim.x) self.chains.template clear<threads>(tile, tile);

      // For a small input the look would cost more than it could save.
      if (n > small_input) look_for_descent(self, n);
      float_scale scale{};
      if constexpr (scalable<Job>) {
        const bool whole_key = self.job.order.in_range == ~0U;
        // At best, the keys fill half of a scale's buckets evenly.
        const bool may_fit = n / (radix * radix / 2) < most_scaled_bucket(self.lists.longest_bucket);
        if (whole_key && may_fit && !self.lists.fits_on_chip(n)) {
          scale = scale_sampler<threads>::fit(self.job, n, shared.sampling);
        }
      }
      if (u64{blockIdx.x} * threads * items < n) {
        count(self.job, n, scale, shared);
        publish(self, shared);
      }
      device_fence();  // release the counts
      __syncthreads();
      const bool last = threadIdx.x == 0 && atomicAdd(&self.state->blocks_done, 1U) == gridDim.x - 1;
      if (!barrier_any(last)) return;
      device_fence();  // acquire them

      const bool sorted = n > small_input && load_relaxed(&self.state->out_of_order) == 0;
      summarise(self, n, scale.slope != 0 ? digits : self.job.order.digits(), shared);
      __syncthreads();
      if (threadIdx.x != 0) return;
      if (n != 0 && self.lists.fits_on_chip(n)) {  // only where the count was on the device
        self.lists.push_bucket({0, n, side::input});
      } else if (sorted) {
        self.state->plan = plan_copy(self.job, n);
      } else {
        self.state->plan = plan_sweep(self.job, n, shared.summaries, self.lists.longest_bucket, self.force_msb, scale);
      }
    }

    /// Sets `out_of_order` if any key is less than the one before it. All blocks stop soon after the first is found,
    /// which for most inputs is at once.
    static WAVESORT_DEVICE void look_for_descent(const histogram_kernel& self, u64 n) {
      constexpr unsigned at_once = 8;
      const auto keys = self.job.keys.at(side::input, 0);
      for (u64 first = u64{blockIdx.x} * threads * at_once; first < n; first += u64{gridDim.x} * threads * at_once) {
        const bool known = threadIdx.x == 0 && load_relaxed(&self.state->out_of_order) != 0;
        unsigned descents = 0;
        WAVESORT_UNROLL
        for (unsigned i = 0; i < at_once; ++i) {
          const u64 at = lesser(first + i * threads + threadIdx.x + 1, n - 1);
          descents += self.job.order(keys.get(at)) < self.job.order(keys.get(at - 1)) ? 1U : 0U;
        }
        if (!barrier_any(known || descents != 0)) continue;
        if (threadIdx.x == 0 && !known) store_relaxed(&self.state->out_of_order, u32{1});
        return;
      }
    }

    static WAVESORT_DEVICE void count(const Job& job, u64 n, [[maybe_unused]] const float_scale& scale,
                                      storage& shared) {
      using code = typename Job::code;
      for (unsigned i = threadIdx.x; i < rows * columns; i += threads) shared.counts[i] = 0;
      __syncthreads();
      auto* const bytes = reinterpret_cast<unsigned char*>(shared.counts);
      const unsigned column = threadIdx.x % columns * sizeof(u32);
      const unsigned to_top = (bits_in<code> - job.order.end_bit) % bits_in<code>;
      const auto add_digits = [&](code aligned, unsigned first, unsigned end) {
        WAVESORT_UNROLL
        for (unsigned d = first; d < end; ++d) {
          const unsigned digit = static_cast<unsigned>(aligned >> (end - 1 - d) * radix_bits) % radix;
          // Joined by OR, the digit's mask and the column are one instruction.
          u32* const word = reinterpret_cast<u32*>(bytes + (digit * columns * unsigned{sizeof(u32)} | column));
          atomicAdd(word + d / 2 * radix * columns, 1U << d % 2 * 16);
        }
      };
      const auto count_tile = [&](u64 first, const striped_layout<threads, items>& layout) {
        typename Job::key keys[items]{};
        load_keys(job, {0, n, side::input}, first, layout, keys);
        for_held<items>(layout, [&](unsigned i) {
          add_digits(static_cast<code>(job.order(keys[i]) << to_top), 0, Job::max_digits);
        });
        if constexpr (scalable<Job>) {
          if (scale.slope == 0) return;
          for_held<items>(layout, [&](unsigned i) { add_digits(scale(keys[i]), Job::max_digits, digits); });
        }
      };
      constexpr unsigned tile = threads * items;
      u64 first = u64{blockIdx.x} * tile;
      for (; first + tile <= n; first += u64{gridDim.x} * tile) count_tile(first, {});
      if (first < n) count_tile(first, striped_layout<threads, items>(static_cast<unsigned>(n - first)));
      __syncthreads();
    }

    static WAVESORT_DEVICE void publish(const histogram_kernel& self, const storage& shared) {
      for (unsigned row = threadIdx.x; row < rows; row += threads) {
        u32 sums[2]{};
        for (unsigned c = 0; c < columns; ++c) {
          const u32 word = shared.counts[row * columns + (c + row) % columns];
          sums[0] += word & 0xffff;
          sums[1] += word >> 16;
        }
        WAVESORT_UNROLL
        for (unsigned half = 0; half < 2; ++half) {
          if (sums[half] != 0) fetch_add(&self.state->starts[row / radix * 2 + half][row % radix], sums[half]);
        }
      }
    }

    /// Turns each digit's counts into starts, 32 lanes to a digit.
    static WAVESORT_DEVICE void summarise(const histogram_kernel& self, u64 n, unsigned in_use, storage& shared) {
      constexpr unsigned lanes = min_wave_size;
      constexpr unsigned per_lane = radix / lanes;
      const auto total = static_cast<float>(larger(n, 1));
      for (unsigned d = threadIdx.x / lanes; d < in_use; d += threads / lanes) {
        u64* const mine = self.state->starts[d] + threadIdx.x % lanes * per_lane;
        u64 counts[per_lane];
        WAVESORT_UNROLL
        for (unsigned i = 0; i < per_lane; ++i) counts[i] = load_relaxed(mine + i);
        u64 sum = 0;
        float collision = 0;
        bool holds_all = false;
        WAVESORT_UNROLL
        for (const u64 count : counts) {
          const float share = static_cast<float>(count) / total;
          sum += count;
          collision += share * share;
          holds_all = holds_all || count == n;
        }
        // Chance makes the counts of two neighbouring values differ by about the root of their sum, and by the root of
        // r times more where each key comes r times. Those that differ least ignore a few heavy values.
        u32 pairs = 0;  // those that are close, above those that are not empty
        WAVESORT_UNROLL
        for (unsigned i = 0; i < per_lane; i += 2) {
          const auto both = static_cast<float>(counts[i] + counts[i + 1]);
          const float difference = both - 2 * static_cast<float>(counts[i]);
          constexpr float median_square = 0.45F;  // of a standard normal variable
          const bool close = difference * difference < median_square * uneven_repeats * both;
          if (both != 0) pairs += close ? 0x10001 : 1;
        }
        u64 start = warp_scan<u64, lanes>::exclusive(sum, 0);
        WAVESORT_UNROLL
        for (unsigned i = 0; i < per_lane; ++i) {
          mine[i] = start | look_back_state::final_tag;
          start += counts[i];
        }
        collision = warp_scan<float, lanes>::total(collision);
        pairs = warp_scan<u32, lanes>::total(pairs);
        const digit_summary summary{.collision = collision,
                                    .even = (pairs & 0xffff) >= radix / 8 && 5 * (pairs >> 16) >= 2 * (pairs & 0xffff),
                                    .varies = ballot<lanes>(holds_all) == 0};
        if (threadIdx.x % lanes == 0) shared.summaries[d] = summary;
      }
    }
  };
};

}  // namespace wavesort::detail
