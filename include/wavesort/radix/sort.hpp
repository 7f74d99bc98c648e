// The radix sort of one array. A short array is sorted by counting ranks, or by one block
// (on_chip/short_array_sort.hpp). Any other array goes through four phases:
//
//     survey      checks for existing order, samples the keys, and chooses a map                    plan/
//     histogram   counts every digit of the keys' bucket indices, and plans the passes              pass/histogram.hpp
//     partition   makes one pass per digit, then splits any bucket that is too long for a block     pass/
//     on chip     a block sorts each remaining bucket in shared memory                              on_chip/
//
// A *map* gives each key a bucket index, which never decreases as keys increase (plan/key_map.hpp). The *sweep* is a
// Onesweep sort by that index: one stable partition pass for each digit of it that varies, from the least significant
// up. If the index holds all the key bits that vary, the sweep is a complete LSD sort. Otherwise the sort is an MSB
// sort: the sweep takes fewer passes and leaves buckets, and a bucket too long for a block is split as in a sample
// sort. An array that is already sorted, reversed, or sorted but for a short tail is copied, reversed or merged
// instead.
//
// The host launches every kernel that may be needed, and never learns what the device chose. A kernel with nothing to
// do returns at once.
#pragma once

#include <wavesort/radix/on_chip/short_array_sort.hpp>
#include <wavesort/radix/pass/listed_ranges.hpp>
#include <wavesort/radix/plan/survey.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The plan for one array. The constructor reserves scratch, and `run` launches the kernels.
template <class Job, radix_algorithm Algorithm>
class array_sort {
  /// Whether the MSB kernels are compiled. `automatic` leaves them out for keys of up to two digits, which never gain.
  static constexpr bool may_leave_buckets =
      Algorithm == radix_algorithm::msb ||
      (Algorithm == radix_algorithm::automatic && Job::max_digits > on_chip_break_even_passes);
  static constexpr unsigned first_class = Job::tuning::usual_class;

  struct counters {
    sweep_state<Job> sweep;
    list_counts lists;
  };

 public:
  array_sort(scratch_layout& layout, array_extent extent, plan_settings settings)
      : extent_(extent),
        short_limits_(settings.short_limits),
        counters_(layout.take<counters>(1)),
        surveyed_(layout.take<survey_results<Job>>(1)) {
    list_counts* const counts = counters_ == nullptr ? nullptr : &counters_->lists;
    if constexpr (may_leave_buckets) {
      work_ = list_workspace<Job>(layout, counts, extent.capacity, 0, first_class, settings);
    } else {
      work_.lists.counts = counts;
      work_.chains = take_chains<Job>(layout, max_tiles<Job>(extent.capacity, 0), settings);
    }
    if constexpr (has_pairable_items<Job>)
      spare_pairs_ =
          layout.take<key_and_value<Job>>(pair_array<Job>::scratch_pairs(extent.capacity, longest_tile<Job>()));
  }

  void run(launcher& gpu, const Job& job) {
    if (sort_if_short(gpu, job)) return;
    const bool allows_msb =
        may_leave_buckets && job.order.digits() > (Algorithm == radix_algorithm::msb ? 0 : on_chip_break_even_passes);
    if constexpr (may_leave_buckets) {
      if (allows_msb) work_.tune(policy_for<Job>(gpu), gpu.multiprocessors());
    }

    const tile_shape tile = Job::pass_tile(gpu.family(), gpu.shared_memory());
    count_digits(gpu, job, tile, survey(gpu, job, tile, allows_msb));
    // The grid has no more blocks than tiles, so that a short array's tiles spread evenly over the multiprocessors.
    gpu.launch_resident(
        "partition", even_split(gpu.multiprocessors()).pieces(extent_.capacity, tile),
        partition_kernel<Job, may_leave_buckets>{
            job, work_.space(), capacity_of(tile), {&counters_->sweep, surveyed_->splitters, spare_pairs_}, 0, 0});
    if constexpr (may_leave_buckets) {
      if (allows_msb) sort_buckets<first_class>(gpu, job, work_.lists, extent_.capacity);
    }
  }

 private:
  bool sort_if_short(launcher& gpu, const Job& job) const {
    short_array_sort<Job> sort(gpu, job, extent_, short_limits_);
    if constexpr (Algorithm == radix_algorithm::automatic) {
      return sort.in_one_launch() || sort.in_one_block() || sort.by_merging();
    } else {
      return sort.in_one_block();
    }
  }

  survey_view<Job> survey(launcher& gpu, const Job& job, tile_shape tile, bool allows_msb) const {
    using kernel = survey_kernel<Job, may_leave_buckets>;
    const unsigned maps = allows_msb ? 1 : 0;
    const u64 tiles = ceil_div(extent_.capacity, capacity_of(gpu.shape_of<kernel>()));
    const u64 resident = gpu.resident_blocks<kernel>();
    const u64 checks = lesser(lesser(larger(excess(resident, maps), ceil_div(resident, 2)), tiles), max_order_checks);
    const unsigned items_per_grid_barrier = capacity_of(tile) * gpu.multiprocessors() / grid_barriers_per_tile;
    const u64 probes = allows_msb ? lesser(repeat_probe<Job>::probes_for(extent_.capacity), checks) : 0;
    const survey_view<Job> view{surveyed_, maps, static_cast<unsigned>(checks), static_cast<unsigned>(probes),
                                items_per_grid_barrier};
    // Where MSB is forced, an LSD sort is still allowed if at most two digits vary.
    const plan_limits limits{work_.lists.longest_bucket, work_.lists.usual_bucket(),
                             Algorithm == radix_algorithm::msb ? 2 : Job::max_digits, items_per_grid_barrier};
    const zero_kernel clear{reinterpret_cast<u64*>(counters_), sizeof(counters) / sizeof(u64)};
    gpu.launch("survey", maps + checks, kernel{job, extent_, view, clear, limits});
    return view;
  }

  void count_digits(launcher& gpu, const Job& job, tile_shape tile, const survey_view<Job>& survey) const {
    using kernel = histogram_kernel<Job>;
    const u64 tiles = ceil_div(extent_.capacity, capacity_of(gpu.shape_of<kernel>()));
    const u64 max_batches_per_block = with_family(gpu.family(), [](auto family) {
      return kernel::template on<decltype(family)::value>::counter::batches_before_overflow;
    });
    // The grid is the smallest multiple of the resident blocks for which no block's 16-bit counters can overflow.
    const u64 resident = gpu.resident_blocks<kernel>();
    gpu.launch("count digits", lesser(tiles, ceil_div(tiles, max_batches_per_block * resident) * resident),
               kernel{job, extent_, even_split(gpu.multiprocessors()), tile, survey, &counters_->sweep, work_.chains,
                      work_.lists});
  }

  array_extent extent_;
  short_array_limits short_limits_;
  counters* counters_;
  survey_results<Job>* surveyed_;
  list_workspace<Job> work_;
  key_and_value<Job>* spare_pairs_ = nullptr;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
