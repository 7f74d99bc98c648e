// What `debug_synchronous` prints after a kernel of the radix sorts. The launcher finds these by the kernel's type.
#pragma once

#include <wavesort/radix/array_sort.hpp>
#include <wavesort/radix/group_sort.hpp>

namespace wavesort::detail {

template <class Job>
void print_counts(launcher& run, const sweep_kernel<Job>& kernel) {
  const sweep_plan plan = run.read_back(&kernel.state->plan);
  std::printf("wavesort:   %d of %u digits swept over %" PRIu64 " items, as %s%s\n", std::popcount(plan.digits),
              kernel.job.order.digits(), plan.n, plan.leaves_buckets ? "MSB" : "LSD",
              plan.is_scaled() ? " on a scale" : "");
}

template <class Job>
void print_counts(launcher& run, const split_kernel<Job>& kernel) {
  const list_counts counts = run.read_back(kernel.lists.counts);
  for (unsigned level = 0; counts.ranges[level] != 0; ++level) {
    std::printf("wavesort:   level %u: %u ranges in %u tiles\n", level, counts.ranges[level], counts.tiles[level]);
  }
}

template <class Job, unsigned Class>
void print_counts(launcher& run, const on_chip_kernel<Job, Class>& kernel) {
  if (kernel.listed == nullptr) return;
  std::printf("wavesort:   %" PRIu64 " ranges of up to %u items\n", run.read_back(kernel.listed), kernel.list.longest);
}

template <class Job, class Offsets>
void print_counts(launcher& run, const classify_kernel<wave_sort_step<Job>, Offsets>& kernel) {
  if (kernel.reach == 0) return;
  const list_counts counts = run.read_back(kernel.lists.counts);
  const u64 segments = kernel.offsets.count.capacity;
  u64 medium = 0;
  for (const u64 listed : counts.buckets) medium += listed;
  std::printf("wavesort:   %" PRIu64 " segments: %" PRIu64 " small, %" PRIu64 " medium, %u large\n", segments,
              segments - medium - counts.ranges[0], medium, counts.ranges[0]);
}

}  // namespace wavesort::detail
