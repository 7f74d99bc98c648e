// What `debug_synchronous` prints after each radix sort kernel. The launcher finds these overloads by the kernel's
// type.
#pragma once

#include <wavesort/launch/launcher.hpp>
#include <wavesort/radix/on_chip/on_chip_kernels.hpp>
#include <wavesort/radix/on_chip/wave_sort.hpp>
#include <wavesort/radix/pass/partition_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Job>
void print_plan(const sweep_plan<Job>& plan, unsigned digits) {
  constexpr const char* kinds[] = {"", ", in a window", ", by value", ", by splitters"};
  const bool merged = plan.prefix != 0 && plan.prefix != plan.n;
  std::printf("wavesort:   %u of %u digits swept over %" PRIu64 " items, as %s%s%s\n", plan.passes, digits,
              plan.n - plan.prefix, plan.leaves == leftover::buckets ? "MSB" : "LSD",
              kinds[static_cast<unsigned>(plan.map.kind)],
              plan.reverses_input ? "; the array is reversed"
              : merged            ? ", and merged with the rest"
                                  : "");
}

template <class Job, bool Splits>
void print_counts(launcher& gpu, const partition_kernel<Job, Splits>& kernel) {
  if (kernel.array.sweep != nullptr) print_plan(gpu.read_back(&kernel.array.sweep->plan), kernel.job.order.digits());
  const list_counts counts = gpu.read_back(kernel.space.lists.counts);
  for (unsigned level = 0; counts.ranges[level] != 0; ++level) {
    std::printf("wavesort:   level %u: %u ranges in %u tiles\n", level, counts.ranges[level], counts.tiles[level]);
  }
}

template <class Job, unsigned Class>
void print_counts(launcher& gpu, const on_chip_kernel<Job, Class>& kernel) {
  if (kernel.listed == nullptr) return;
  std::printf("wavesort:   %" PRIu64 " ranges of up to %u items\n", gpu.read_back(kernel.listed), kernel.list.longest);
}

template <class Job, class Offsets, class Lists>
void print_counts(launcher& gpu, const classify_kernel<wave_sort_agent<Job>, Offsets, Lists>& kernel) {
  if (kernel.reach == 0) return;
  const list_counts counts = gpu.read_back(kernel.lists.counts);
  const u64 segments = kernel.offsets.count.capacity;
  u64 medium = 0;
  for (const u64 listed : counts.buckets) medium += listed;
  std::printf("wavesort:   %" PRIu64 " segments: %" PRIu64 " small, %" PRIu64 " medium, %u large\n", segments,
              segments - medium - counts.ranges[0], medium, counts.ranges[0]);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
