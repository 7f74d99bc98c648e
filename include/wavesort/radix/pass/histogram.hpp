// The histogram kernel of Onesweep. In one read of the array, it counts every digit of the keys' bucket indices. The
// last block to finish scans the counts and completes the plan (plan/sweep_plan.hpp).
#pragma once

#include <bit>
#include <wavesort/radix/pass/digit_counter.hpp>
#include <wavesort/radix/pass/look_back.hpp>
#include <wavesort/radix/pass/work_lists.hpp>
#include <wavesort/radix/plan/sweep_plan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What the histogram leaves for the partition kernel. It must start as zero.
template <class Job>
struct sweep_state {
  u64 starts[Job::max_digits][radix];  ///< counts, then tagged starts, from the least significant digit up
  sweep_plan<Job> plan;
  u32 blocks_done;
  u32 met_stray;
  u32 met_shared_code;
};

template <class Job>
struct histogram_kernel {
  Job job;
  array_extent extent;
  even_split cut;
  tile_shape pass_tile;
  survey_view<Job> survey;
  sweep_state<Job>* state;
  look_back_state chains;
  work_lists lists;  ///< has no capacity if no on-chip sort follows

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::tuning::histogram(Family);
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned columns = std::bit_floor(
        lesser(lesser(histogram_words(Family) / (ceil_div(Job::max_digits, 2) * radix), 32), threads / 16));
    using counter = digit_counter<Job, threads, shape.items, Job::max_digits, columns>;

    struct storage {
      typename counter::storage counts;
      sweep_plan<Job> plan;
      union {
        typename Job::wide_code splitters[radix];
        u64 first_starts[radix + 1];  ///< of the least significant digit
      };
      u32 varying;
    };

    static WAVESORT_DEVICE void run(const histogram_kernel& self, storage& shared) {
      const u64 n = self.extent.count();
      if (self.lists.fits_on_chip(n)) {  // the plan stays empty
        if (n != 0 && blockIdx.x == 0 && threadIdx.x == 0) self.lists.push_bucket({0, n, side::input});
        return;
      }
      // The grid was sized for the array's capacity, so some blocks may have nothing to do.
      const auto blocks = static_cast<u32>(lesser(ceil_div(n, counter::batch), gridDim.x));
      if (blockIdx.x >= blocks) return;
      sweep_plan<Job>& plan = shared.plan;
      if (threadIdx.x < wave_size) plan.choose(self.job, n, self.survey);
      if (threadIdx.x == 0) shared.varying = 0;
      __syncthreads();
      if (const unsigned which = threadIdx.x; which < 3) {
        const item_range part = plan.part(static_cast<array_part>(which), side::input);
        const unsigned length = self.cut.tile_length(part.length, self.pass_tile);
        plan.tiles[which] = {length, static_cast<u32>(ceil_div(part.length, length))};
      }
      if (plan.prefix != n) count(self, blocks, shared);
      bool is_last = false;
      block_release([&] { is_last = atomicAdd(&self.state->blocks_done, 1U) == blocks - 1; });
      if (!barrier_any(is_last)) return;
      block_acquire();

      const bool strays = load_relaxed(&self.state->met_stray) != 0;
      const bool shared_codes = load_relaxed(&self.state->met_shared_code) != 0;
      if (plan.prefix != n) scan_counts(*self.state, shared);
      __syncthreads();
      if (threadIdx.x == 0) plan.lay_out(self.job, shared.varying, strays, shared_codes);
      __syncthreads();
      copy_plan<threads>(self.state->plan, plan);
      if (!plan.lists_by_counts()) return;
      self.lists.template push_partitioned<threads>(
          {0, n, plan.result}, [&](unsigned digit) { return shared.first_starts[digit]; },
          [&](unsigned digit) {
            return plan.map.top_of(self.job.order, digit, self.survey.results->splitters, self.job.order.end_bit);
          },
          0);
    }

    static WAVESORT_DEVICE void count(const histogram_kernel& self, u32 blocks, storage& shared) {
      const sweep_plan<Job>& plan = shared.plan;
      if (plan.map.kind == map_kind::splitters)
        splitter_tree<Job>{self.survey.results->splitters, plan.map.bucket_bits}.template copy_to<threads>(
            shared.splitters);
      counter counts(self.job, plan.map, plan.map.least, shared.counts);
      // It reads backward, so that the keys with which the first pass begins are the ones left in the cache.
      const item_range tail = plan.part(array_part::tail, side::input);
      const u64 first = ((tail.length - 1) / counter::batch - blockIdx.x) * counter::batch;
      counts.add(tail, first, tail.length, 0 - u64{blocks} * counter::batch, +shared.splitters);
      counts.for_counts([&](unsigned index, unsigned digit, u32 count) {
        if (count != 0) fetch_add(&self.state->starts[index][digit], count);
      });
      WAVESORT_NO_UNROLL
      for (u32 tile = blockIdx.x; tile < plan.tiles[0].count; tile += blocks)
        self.chains.template clear<threads>(tile, tile);
      const bool strays = barrier_any(bit_length(counts.differences) > plan.map.shift + plan.map.bucket_bits);
      const bool shared_codes = barrier_any(counts.met_shared_code);
      if (threadIdx.x == 0 && strays) store_relaxed(&self.state->met_stray, u32{1});
      if (threadIdx.x == 0 && shared_codes) store_relaxed(&self.state->met_shared_code, u32{1});
    }

    /// Scans each digit's counts into starts, with 32 lanes per digit, and notes which digits vary.
    static WAVESORT_DEVICE void scan_counts(sweep_state<Job>& state, storage& shared) {
      constexpr unsigned lanes = min_wave_size;
      constexpr unsigned per_lane = radix / lanes;
      const sweep_plan<Job>& plan = shared.plan;
      WAVESORT_NO_UNROLL
      for (unsigned d = threadIdx.x / lanes; d < plan.map.digits(); d += threads / lanes) {
        u64* const mine = state.starts[d] + threadIdx.x % lanes * per_lane;
        u64 counts[per_lane];
        unrolled<per_lane>([&](unsigned i) { counts[i] = load_relaxed(mine + i); });
        u64 sum = 0;
        u64 max_count_seen = 0;
        unrolled<per_lane>([&](unsigned i) {
          sum += counts[i];
          max_count_seen = larger(max_count_seen, counts[i]);
        });
        u64 start = warp_scan<u64, lanes>::exclusive(sum, plan.prefix);
        unrolled<per_lane>([&](unsigned i) {
          mine[i] = start | look_back_state::final_tag;
          if (d == 0) shared.first_starts[threadIdx.x * per_lane + i] = start;
          start += counts[i];
        });
        if (threadIdx.x == 0) shared.first_starts[radix] = plan.n;
        if (max_count_seen != 0 && max_count_seen != plan.n - plan.prefix) atomicOr(&shared.varying, 1U << d);
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
