// Sorts the ranges on the work lists: the end of both the MSB sort and the segmented sort.
#pragma once

#include <wavesort/engine/launcher.hpp>
#include <wavesort/radix/on_chip_kernels.hpp>
#include <wavesort/radix/partition_kernel.hpp>
#include <wavesort/radix/workspace.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Splits the large ranges until all that is left fits on chip. If there are `rows`, they are the first such ranges.
template <class Job>
void split_large_ranges(launcher& run, const Job& job, const list_workspace<Job>& work, u64 rows = 0,
                        u64 row_length = 0) {
  run.launch_resident("split large ranges", work.tiles,
                      partition_kernel<Job, true>{job, work.space(), nullptr, nullptr, rows, row_length});
}

/// Sorts the listed buckets of `Class` and above, the longest first. Skips a class that no range of `longest` can
/// reach.
template <unsigned Class, class Job>
void sort_buckets(launcher& run, const Job& job, const work_lists& lists, u64 longest) {
  const bucket_list& list = lists.by_class[Class];
  if constexpr (Class + 1 < bucket_classes) {
    if (longest > list.longest) sort_buckets<Class + 1>(run, job, lists, longest);
  }
  if (list.longest == 0) return;
  const u64* const listed = &lists.counts->buckets[Class];
  using kernel = on_chip_kernel<Job, serving_class<Job>(Class)>;
  const unsigned threads = Job::tuning::on(run.family()).bucket[Class].threads;
  run.launch("sort on chip", lesser(list.capacity, run.resident_blocks<kernel>(threads)),
             kernel{job, list, listed, 0, {}}, threads);
}

/// Sorts `rows` rows of the input on chip, in the smallest class from `Class` up that holds one. Rows too few to
/// fill the GPU take a larger class, whose threads finish them sooner. One launch.
template <unsigned Class, class Job>
void sort_rows_on_chip(launcher& run, const Job& job, u64 rows, array_extent row) {
  const sort_policy policy = Job::tuning::on(run.family());
  if constexpr (Class + 1 < bucket_classes) {
    using larger_kernel = on_chip_kernel<Job, serving_class<Job>(Class + 1)>;
    if (row.capacity > capacity_of(policy.bucket[Class]) ||
        rows <= run.resident_blocks<larger_kernel>(policy.bucket[Class + 1].threads)) {
      sort_rows_on_chip<Class + 1>(run, job, rows, row);
      return;
    }
  }
  run.launch("sort on chip", rows, on_chip_kernel<Job, serving_class<Job>(Class)>{job, {}, nullptr, rows, row},
             policy.bucket[Class].threads);
}

template <class Job>
bool fits_on_chip(const launcher& run, u64 length) {
  return length <= capacity_of(Job::tuning::on(run.family()).bucket[bucket_classes - 1]);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
