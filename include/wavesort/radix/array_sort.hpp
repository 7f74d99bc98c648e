// The radix sort of one array: unless it is short, a histogram, a sweep and, for MSB, the buckets.
#pragma once

#include <wavesort/radix/listed_ranges.hpp>
#include <wavesort/radix/short_array_sort.hpp>
#include <wavesort/radix/sweep.hpp>

namespace wavesort::detail {

/// A plan takes its scratch when it is made, and `run` then launches its kernels.
template <class Job, radix_algorithm Algorithm>
class array_sort {
  /// Left to choose, keys of two digits never gain from MSB.
  static constexpr bool may_leave_buckets =
      Algorithm == radix_algorithm::msb ||
      (Algorithm == radix_algorithm::automatic && Job::max_digits > passes_a_finish_must_save);
  static constexpr unsigned first_class = Job::tuning::usual_class;

  struct counters {
    sweep_state<Job> sweep;
    list_counts lists;
  };

 public:
  array_sort(scratch_layout& layout, array_extent extent, plan_settings settings)
      : extent_(extent), short_limits_(settings.short_limits), counters_(layout.take<counters>(1)) {
    if constexpr (may_leave_buckets) {
      list_counts* const counts = counters_ == nullptr ? nullptr : &counters_->lists;
      work_ = list_workspace<Job>(layout, counts, extent.capacity, 0, first_class, settings);
    } else {
      work_.chains = take_chains<Job>(layout, most_tiles<Job>(extent.capacity, 0), settings);
    }
  }

  void run(launcher& run, const Job& job) {
    if (sorts_if_short(run, job)) return;
    const bool buckets =
        may_leave_buckets && (Algorithm == radix_algorithm::msb || job.order.digits() > passes_a_finish_must_save);
    if (buckets) work_.tune(run.family());

    run.zero(counters_);
    count_digits(run, job);
    const tile_shape pass = run.shape_of<sweep_kernel<Job>>();
    run.launch_resident("sweep",
                        most_pieces(extent_.capacity, tile_length(0, pass.threads, pass.items), capacity_of(pass)) + 1,
                        sweep_kernel<Job>{job, &counters_->sweep, work_.chains, work_.lists});
    if constexpr (may_leave_buckets) {
      if (!buckets) return;
      split_large_ranges(run, job, work_, &counters_->sweep.plan);
      sort_buckets<first_class>(run, job, work_.lists, extent_.capacity);
    }
  }

 private:
  bool sorts_if_short(launcher& run, const Job& job) const {
    short_array_sort<Job> sort(run, job, extent_, short_limits_);
    if constexpr (Algorithm == radix_algorithm::automatic) {
      return sort.in_one_launch() || sort.in_one_block() || sort.by_merging();
    } else {
      return sort.in_one_block();
    }
  }

  void count_digits(launcher& run, const Job& job) const {
    using kernel = histogram_kernel<Job>;
    const u64 tiles = ceil_div(extent_.capacity, capacity_of(run.shape_of<kernel>()));
    const u64 most_a_block = with_family(
        run.family(), [](auto family) { return kernel::template on<decltype(family)::value>::tiles_before_overflow; });
    // Whole rounds of resident blocks, as few as their 16-bit counters allow.
    const u64 resident = run.resident_blocks<kernel>();
    run.launch("count digits", lesser(tiles, ceil_div(tiles, most_a_block * resident) * resident),
               kernel{job, extent_, &counters_->sweep, work_.chains, work_.lists, Algorithm == radix_algorithm::msb});
  }

  array_extent extent_;
  short_array_limits short_limits_;
  counters* counters_;
  list_workspace<Job> work_;
};

}  // namespace wavesort::detail
