// Sorts many separate buffers in place, a block for each.
#pragma once

#include <wavesort/engine/kernel.hpp>
#include <wavesort/radix/on_chip_sort.hpp>

namespace wavesort::detail {

/// `Job` has pointer buffers, which each block aims at its own arrays. `Shape` is a `shape_setting`.
template <class Job, class Shape, class Lengths>
struct batch_kernel {
  Job job;
  void* const* keys;
  void* const* values;
  mutable Lengths lengths;
  u64 count;
  u64* skipped;  ///< may be null

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    static constexpr unsigned limit = capacity_of(shape);
    using sort = on_chip_sort<Job, shape.threads, shape.items>;
    using storage = typename sort::storage;

    static WAVESORT_DEVICE void run(const batch_kernel& self, storage& shared) {
      for (u64 i = blockIdx.x; i < self.count; i += gridDim.x) {
        const auto length = static_cast<u64>(static_cast<element_of<Lengths>>(self.lengths[static_cast<i64>(i)]));
        if (length == 0) continue;
        Job job = self.job;
        bool usable = aim(job.keys, self.keys[i]) && length <= limit;  // a negative length has wrapped round
        if constexpr (Job::has_values) usable = aim(job.values, self.values[i]) && usable;
        if (usable) {
          sort::run(job, {0, length, side::input}, shared);
          __syncthreads();
        } else if (threadIdx.x == 0 && self.skipped != nullptr) {
          fetch_add(self.skipped, 1);
        }
      }
    }

    template <class Buffers>
    static WAVESORT_DEVICE bool aim(Buffers& buffers, void* items) {
      buffers.output = static_cast<typename Buffers::piece*>(items);
      buffers.input = buffers.output;
      return items != nullptr;
    }
  };
};

}  // namespace wavesort::detail
