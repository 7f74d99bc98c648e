// The launches that sort the ranges on the work lists (work_lists.hpp). Both the MSB sort of one array and the sort of
// many groups end with them.
#pragma once

#include <wavesort/launch/launcher.hpp>
#include <wavesort/radix/on_chip/on_chip_kernels.hpp>
#include <wavesort/radix/pass/partition_kernel.hpp>
#include <wavesort/radix/pass/workspace.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Splits the large ranges until everything left fits on chip. If `rows` is not zero, the first large ranges are that
/// many rows of the input.
template <class Job>
void split_large_ranges(launcher& gpu, const Job& job, const list_workspace<Job>& work, u64 rows = 0,
                        u64 row_length = 0) {
  const bool joins = work.early_class != bucket_classes;
  gpu.launch_resident("split large ranges", work.tiles,
                      partition_kernel<Job, true>{job,
                                                  work.space(),
                                                  capacity_of(Job::pass_tile(gpu.family(), gpu.shared_memory())),
                                                  {},
                                                  rows,
                                                  row_length,
                                                  joins});
}

/// Sorts the listed buckets of one size class, which is `First` or above. With `joins`, the launch may overlap the
/// previous one.
template <unsigned First, class Job>
void sort_class(launcher& gpu, const Job& job, const work_lists& lists, unsigned size_class, bool joins) {
  const bucket_list& list = lists.by_class[size_class];
  with_kernel_for<Job, First>(size_class, [&]<class Kernel>(std::type_identity<Kernel> /*kernel*/) {
    const unsigned threads = Job::tuning::on(gpu.family()).bucket[size_class].threads;
    gpu.launch("sort on chip", lesser(list.capacity, gpu.resident_blocks<Kernel>(threads)),
               Kernel{job, list, &lists.counts->buckets[size_class], 0, {}, joins}, threads);
  });
}

/// Sorts the listed buckets of class `First` and above, with one launch for each class that a range of up to `longest`
/// items can fall in. The launches overlap if the GPU allows it.
template <unsigned First, class Job>
void sort_buckets(launcher& gpu, const Job& job, const work_lists& lists, u64 longest) {
  unsigned last = First;
  while (last != doubled_class && longest > lists.by_class[last].longest) ++last;
  bool joins = false;
  for (unsigned size_class = last + 1; size_class-- != First;) {
    if (lists.by_class[size_class].longest == 0) continue;
    sort_class<First>(gpu, job, lists, size_class, joins);
    joins = true;
  }
}

/// Sorts `rows` rows of the input on chip in one launch, by the smallest class from `First` to `last` that holds a row.
/// Returns false if none does. Rows too few to fill the GPU take a larger class, whose extra threads finish them
/// sooner.
template <unsigned First, class Job>
bool sort_rows_on_chip(launcher& gpu, const Job& job, u64 rows, array_extent row, unsigned last = doubled_class) {
  const sort_policy policy = policy_for<Job>(gpu);
  if (row.capacity > capacity_of(policy.bucket[last])) return false;
  unsigned size_class = First;
  while (row.capacity > capacity_of(policy.bucket[size_class]) ||
         (size_class < largest_class && rows <= u64{gpu.multiprocessors()} * policy.bucket[size_class + 1].blocks)) {
    ++size_class;
  }
  with_kernel_for<Job, First>(size_class, [&]<class Kernel>(std::type_identity<Kernel> /*kernel*/) {
    gpu.launch("sort on chip", rows, Kernel{job, {}, nullptr, rows, row}, policy.bucket[size_class].threads);
  });
  return true;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
