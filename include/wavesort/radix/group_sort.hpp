// The radix sort of many groups: rows, segments, or the lines along an axis. groups/dispatch.hpp routes each group by
// its length. A short group is sorted by part of a wave (on_chip/wave_sort.hpp), and a medium one by a block
// (on_chip/on_chip_sort.hpp). A large one is first split into buckets that fit on chip (pass/split.hpp).
#pragma once

#include <wavesort/groups/group_plan.hpp>
#include <wavesort/groups/transpose.hpp>
#include <wavesort/radix/on_chip/short_array_sort.hpp>
#include <wavesort/radix/on_chip/wave_sort.hpp>
#include <wavesort/radix/pass/listed_ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The work lists, in the form in which groups/dispatch.hpp appends segments to them.
struct segment_lists : work_lists {
  static constexpr bool takes_any_overlap = false;

  unsigned top;  ///< the `large_range::top` with which a large segment is listed

  WAVESORT_DEVICE void push_segment(u64 /*number*/, u64 begin, u64 length) const {
    push({begin, length, side::input}, top, 0);
  }
};

/// The `Finish` of groups/dispatch.hpp. Regular groups are sorted on chip by the size class `FirstClass` or above.
template <class Job, unsigned FirstClass = Job::tuning::first_class>
class radix_finish {
 public:
  radix_finish(const Job& job, const list_workspace<Job>& work, plan_settings settings, u64 mean = 0)
      : job_(job), work_(work), settings_(settings), mean_(mean) {}

  [[nodiscard]] const plan_settings& settings() const { return settings_; }
  [[nodiscard]] wave_sort_agent<Job> wave_agent() const { return {job_}; }

  [[nodiscard]] bool in_blocks(launcher& gpu, const regular_groups& groups) const {
    return sort_rows_on_chip<FirstClass>(gpu, job_, groups.count, groups.length);
  }

  void across_blocks(launcher& gpu, const regular_groups& groups) {
    short_array_sort<Job> one_row(gpu, job_, groups.length, settings_.short_limits);
    if (groups.count == 1 && one_row.by_merging()) return;
    gpu.zero(lists(gpu).counts);
    split_large_ranges(gpu, job_, work_, groups.count, groups.longest());
    sort_buckets<Job::tuning::usual_class>(gpu, job_, work_.lists, groups.longest());
  }

  segment_lists lists(const launcher& gpu) {
    work_.tune(policy_for<Job>(gpu), gpu.multiprocessors(), mean_);
    return {work_.lists, job_.order.end_bit};
  }

  void finish_listed(launcher& gpu, u64 longest) {
    if (const unsigned early = work_.early_class; early != bucket_classes) {
      sort_class<Job::tuning::first_class>(gpu, job_, work_.lists, early, false);
      if (longest <= work_.lists.by_class[early].longest) return;
      work_.lists.by_class[early].longest = 0;
    }
    if (!work_.lists.fits_on_chip(longest)) split_large_ranges(gpu, job_, work_);
    sort_buckets<Job::tuning::first_class>(gpu, job_, work_.lists, longest);
  }

 private:
  Job job_;
  list_workspace<Job> work_;
  plan_settings settings_;
  u64 mean_;
};

/// Whether a group may be too long to sort on chip on some GPU. It then needs partition passes and the spare array.
template <class Job, class Groups>
bool may_take_passes(const Groups& groups) {
  return groups.longest() > min_class_capacity<Job>(largest_class);
}

/// The plan for many groups. The constructor reserves scratch, and `run` launches the kernels. With `Long`, regular
/// groups are expected to have thousands of items, and the kernels that are faster on shorter ones are not compiled.
template <class Job, class Groups, bool Long = false>
class group_sort {
 public:
  group_sort(scratch_layout& layout, const Groups& groups, plan_settings settings)
      : groups_(groups), settings_(settings) {
    if constexpr (!std::derived_from<Groups, regular_groups>) {
      const u64 count = groups.count.capacity;
      if (groups.n > count * (settings.small_segment / 2)) mean_ = groups.n / larger(count, 1);
      // If the small segments are listed too, and not sorted during classification, one block can list all the
      // segments. That saves the launch that clears the lists.
      settings_.lists_small = count > handful_of_segments && count <= max_segments_per_block &&
                              mean_ > settings.small_segment &&
                              settings.small_segment <= min_class_capacity<Job>(Job::tuning::first_class);
      work_ = {layout,
               layout.take<list_counts>(1),
               groups.n,
               settings_.lists_small ? count : max_groups_over(groups, settings.small_segment),
               count <= handful_of_segments ? Job::tuning::usual_class : Job::tuning::first_class,
               settings};
    } else if (may_take_passes<Job>(groups)) {
      work_ = {layout, layout.take<list_counts>(1), groups.items(), 0, Job::tuning::usual_class, settings};
    }
  }

  void run(launcher& gpu, const Job& job) const {
    if constexpr (std::same_as<Groups, axis_lines>) {
      if (groups_.inner > 1) {
        run_transposed(gpu, job);
        return;
      }
    }
    if constexpr (Long && std::derived_from<Groups, regular_groups>) {
      dispatch_long(gpu, groups_, radix_finish<Job, Job::tuning::usual_class>(job, work_, settings_));
    } else {
      dispatch(gpu, groups_, radix_finish<Job>(job, work_, settings_, mean_));
    }
  }

 private:
  void run_transposed(launcher& gpu, const Job& job) const {
    sort_transposed(gpu, groups_, job, [&](Job& rows) {
      rows.alias = aliasing::output;
      if constexpr (Job::has_values) {
        if (rows.values.generates(side::input)) rows.alias = aliasing::in_output;
      }
      dispatch(gpu, groups_, radix_finish<Job>(rows, work_, settings_));
    });
  }

  Groups groups_;
  plan_settings settings_;
  list_workspace<Job> work_;
  u64 mean_ = 0;  ///< the mean segment length if many segments may need a block each, and otherwise zero
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
