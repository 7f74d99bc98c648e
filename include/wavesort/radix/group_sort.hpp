// The radix sort of many segments, given by offsets or as equal rows.
#pragma once

#include <wavesort/radix/classify.hpp>
#include <wavesort/radix/listed_ranges.hpp>

namespace wavesort::detail {

template <class Job, class Offsets>
class segmented_sort {
  /// So few segments are classified by one block, which clears the counters itself, and skip the smallest classes.
  static constexpr u64 handful = 32;
  using classify = classify_kernel<Job, Offsets>;

 public:
  segmented_sort(scratch_layout& layout, const Offsets& offsets, plan_settings settings)
      : offsets_(offsets),
        small_limit_(settings.small_segment),
        reach_(lesser(settings.reach, 0U - max_small_segment)),
        work_(layout, layout.take<list_counts>(1), offsets.n, lesser(offsets.count, offsets.n / (small_limit_ + 1)),
              offsets.count <= handful ? Job::tuning::usual_class : Job::tuning::first_class, settings) {}

  /// Under `debug_synchronous`, refuses a segment that would otherwise be skipped.
  [[nodiscard]] hipError_t check_segments(launcher& run) const {
    using kernel = find_bad_segment_kernel<Offsets>;
    auto* const found = reinterpret_cast<typename kernel::finding*>(work_.lists.counts);
    run.launch("check segments", 1, kernel{offsets_, found});
    const typename kernel::finding bad = run.read_back(found);
    if (!run.ok() || bad.index == offsets_.count) return run.error();
    return fail(hipErrorInvalidValue,
                "segment %" PRIu64 " is [%" PRId64 ", %" PRId64 "), which is no range in [0, %" PRIu64 "]", bad.index,
                bad.bounds.begin, bad.bounds.end, offsets_.n);
  }

  void run(launcher& run, const Job& job) {
    work_.tune(run.family());
    const unsigned chunk = chunk_length(run);
    const u64 blocks = ceil_div(offsets_.count, chunk);
    const bool all_small = offsets_.n <= small_limit_;
    if (blocks > 1 && (!all_small || run.debug())) run.zero(work_.lists.counts);
    for (u64 origin = 0; origin < offsets_.n; origin += reach_) {
      run.launch("classify, and sort small segments", blocks,
                 classify{job, offsets_, work_.lists, origin, reach_, chunk, small_limit_, blocks == 1 && origin == 0,
                          run.debug()});
    }
    if (run.debug()) {
      const list_counts counts = run.read_back(work_.lists.counts);
      u64 medium = 0;
      for (const u64 listed : counts.buckets) medium += listed;
      std::printf("wavesort:   %" PRIu64 " segments: %" PRIu64 " small, %" PRIu64 " medium, %u large\n", offsets_.count,
                  counts.small, medium, counts.ranges[0]);
    }
    if (all_small) return;
    if (!work_.lists.fits_on_chip(offsets_.n)) split_large_ranges(run, job, work_);
    sort_buckets<Job::tuning::first_class>(run, job, work_.lists, offsets_.n);
  }

 private:
  /// Enough segments to give each wave of a block work. While that leaves eight rounds of blocks, as many as give it a
  /// few loads, and one a lane at least.
  [[nodiscard]] unsigned chunk_length(const launcher& run) const {
    constexpr unsigned threads = wave_sort_shape.threads;
    const u64 one_load = capacity_of(wave_sort_shape) / std::bit_ceil(larger(offsets_.n / offsets_.count, 1));
    const u64 in_rounds = offsets_.count / (8 * run.resident_blocks<classify>());
    const u64 wanted = larger(one_load, lesser(in_rounds, larger(small_loads_a_wave * one_load, threads)));
    return static_cast<unsigned>(lesser(ceil_div(larger(wanted, 1), handful) * handful, threads * segments_per_thread));
  }

  Offsets offsets_;
  unsigned small_limit_;
  u32 reach_;
  list_workspace<Job> work_;
};

struct equal_rows {
  u64 count;
  u64 length;
};

/// The host knows the one length, so it launches only what that needs.
template <class Job>
class row_sort {
 public:
  row_sort(scratch_layout& layout, equal_rows rows, plan_settings settings)
      : rows_(rows), small_limit_(settings.small_segment) {
    if (needs_spare(rows)) {
      work_ = list_workspace<Job>(layout, layout.take<list_counts>(1), rows.count * rows.length, 0,
                                  Job::tuning::usual_class, settings);
    }
  }

  static constexpr bool needs_spare(equal_rows rows) { return rows.length > least_bucket<Job>(bucket_classes - 1); }

  void run(launcher& run, const Job& job) {
    if (rows_.length <= small_limit_) {
      const u64 slots = rows_.count * std::bit_ceil(rows_.length);
      run.launch("sort small rows", ceil_div(slots, capacity_of(wave_sort_shape)),
                 small_rows_kernel<Job>{job, rows_.count, static_cast<unsigned>(rows_.length)});
    } else if (fits_on_chip<Job>(run, rows_.length)) {
      sort_rows_on_chip<Job::tuning::first_class>(run, job, rows_.count, {rows_.length, {}});
    } else {
      work_.tune(run.family());
      run.zero(work_.lists.counts);
      split_large_ranges(run, job, work_, nullptr, rows_.count, rows_.length);
      sort_buckets<Job::tuning::usual_class>(run, job, work_.lists, rows_.length);
    }
  }

 private:
  equal_rows rows_;
  unsigned small_limit_;
  list_workspace<Job> work_;
};

}  // namespace wavesort::detail
