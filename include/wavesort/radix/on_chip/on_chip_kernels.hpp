// The kernel that gives each block whole ranges to sort on chip, and the choice of its instance for each size class
// (pass/work_lists.hpp).
#pragma once

#include <wavesort/launch/launcher.hpp>
#include <wavesort/radix/on_chip/on_chip_sort.hpp>
#include <wavesort/radix/pass/work_lists.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Drains one list of buckets or, without a list, sorts `rows` rows of the input. It serves `Class`, and the smaller
/// classes that differ from it only in threads.
template <class Job, unsigned Class>
struct on_chip_kernel {
  Job job;
  bucket_list list;
  const u64* listed;
  u64 rows;
  array_extent row;
  bool overlaps_previous = false;  ///< may overlap the previous launch, which drains another list

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template policy<Family>.bucket[Class];
    static constexpr unsigned guaranteed_threads =
        Job::template policy<Family>.bucket[lesser(Class, largest_class)].threads;
    using sort = on_chip_sort<Job, shape.threads, shape.items>;

    struct storage {
      uninitialized_array<item_range, 2> ranges;  ///< double-buffered; kept here to save registers during the sort
      typename sort::storage sorting;

      static constexpr std::size_t unused_bytes(unsigned threads) { return sort::unused_bytes(threads); }
    };

    static WAVESORT_DEVICE void run(const on_chip_kernel& self, storage& shared) {
      const bool listed = self.listed != nullptr;
      const u64 count = listed ? *self.listed : self.rows;
      if (blockIdx.x >= count || (!listed && self.row.count() == 0)) return;
      // The last thread, whose wave has the fewest keys, reads the next bucket while this one is sorted.
      const auto read_ahead = [&](u64 i, unsigned turn) {
        if (i >= count || threadIdx.x != blockDim.x - 1) return;
        shared.ranges[turn] =
            listed ? self.list.buckets[i].range() : item_range{i * self.row.capacity, self.row.count(), side::input};
      };
      read_ahead(blockIdx.x, 0);
      if (threadIdx.x == 0) sort::prepare(shared.sorting);
      unsigned turn = 0;
      for (u64 i = blockIdx.x; i < count; i += gridDim.x) {
        __syncthreads();
        read_ahead(i + gridDim.x, turn ^ 1);
        sort::run(self.job, shared.ranges[turn], shared.sorting);
        turn ^= 1;
      }
    }
  };
};

/// The class whose kernel serves `size_class`. Small classes do not share a kernel with large ones, whose block scans
/// are longer.
template <class Job>
constexpr unsigned serving_class(unsigned size_class) {
  const unsigned widest = size_class < Job::tuning::usual_class ? Job::tuning::usual_class - 1 : doubled_class;
  for (const gpu_family family : platform_families) {
    const sort_policy policy = Job::tuning::on(family);
    if (policy.bucket[size_class].items != policy.bucket[widest].items) return size_class;
  }
  return widest;
}

/// Calls `body` with the type of the kernel that serves `size_class`, which is `First` or above.
template <class Job, unsigned First, class Body>
void with_kernel_for(unsigned size_class, const Body& body) {
  if constexpr (First < doubled_class) {
    if (size_class != First) return with_kernel_for<Job, First + 1>(size_class, body);
  }
  body(std::type_identity<on_chip_kernel<Job, serving_class<Job>(First)>>{});
}

/// The policy for this device. Its `pass` is the tile of the passes with look-back. If the doubled class does not fit
/// in the device's shared memory, the largest class takes its place.
template <class Job>
sort_policy policy_for(const launcher& gpu) {
  sort_policy policy = Job::tuning::on(gpu.family());
  policy.pass = Job::pass_tile(gpu.family(), gpu.shared_memory());
  if (!gpu.holds<on_chip_kernel<Job, doubled_class>>()) policy.bucket[doubled_class] = policy.bucket[largest_class];
  return policy;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
