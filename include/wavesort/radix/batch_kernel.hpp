// The kernel of the batched sort: it sorts many separate buffers in place, with one block for each. A buffer that does
// not fit on chip is sorted in *chunks* that do, which are then merged in place (in_place_merge.hpp).
#pragma once

#include <wavesort/launch/faults.hpp>
#include <wavesort/launch/kernel.hpp>
#include <wavesort/radix/in_place_merge.hpp>
#include <wavesort/radix/on_chip/on_chip_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `Job` has pointer buffers, which each block points at the arrays that it is sorting. `Shape` is a `shape_setting`.
template <class Job, class Shape, class Lengths>
struct batch_kernel {
  Job job;
  void* const* keys;
  void* const* values;
  mutable Lengths lengths;
  u64 count;
  u64* skipped;  ///< if this is null, a buffer that cannot be sorted is a fault
  fault_reporter faults;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    static constexpr unsigned limit = capacity_of(shape);
    using sort = on_chip_sort<Job, shape.threads, shape.items>;
    using merge = in_place_merge<Job, shape.threads>;

    /// Where a block is in its work.
    struct progress {
      u64 buffer;
      u32 chunks;  ///< how many are already sorted in this round
      u16 rounds;
      bool is_long;
    };

    struct storage {
      union {
        typename sort::storage sorting;
        typename merge::storage merging;
      };
      progress parked;  ///< saved here while the sort needs every register
    };

    /// A long buffer takes rounds of merging, and each round ends by sorting every chunk again. A single loop covers
    /// all the chunks of all the buffers, because each further loop around the sort would cost it registers.
    static WAVESORT_DEVICE void run(const batch_kernel& self, storage& shared) {
      for (progress at{blockIdx.x, 0, 0, false}; at.buffer < self.count;) {
        Job job = self.job;
        const u64 first = u64{at.chunks} * limit;
        const u64 length = open_buffer(self, at.buffer, first, job);
        if (length != 0) {
          if (threadIdx.x == 0) {
            shared.parked = {at.buffer, at.chunks, at.rounds, length > limit};
            sort::prepare(shared.sorting);
          }
          sort::run(job, {0, lesser(length - first, limit), side::input}, shared.sorting);
          __syncthreads();
          at = shared.parked;
          __syncthreads();
        }
        if (!at.is_long || advance(self, at, shared)) at = {at.buffer + gridDim.x, 0, 0, false};
      }
    }

    /// Called after one chunk of a long buffer is sorted. Returns whether the whole buffer is now sorted.
    static WAVESORT_DEVICE bool advance(const batch_kernel& self, progress& at, storage& shared) {
      Job job = self.job;
      const u64 length = open_buffer(self, at.buffer, 0, job);
      if ((at.chunks + u64{1}) * limit < length) {
        ++at.chunks;
        return false;
      }
      const u64 run = u64{limit} << at.rounds++;
      if (run >= length) return true;
      merge(job, shared.merging).distribute_to_chunks(length, run, limit);
      at.chunks = 0;
      return false;
    }

    /// Points `job` at item `first` of buffer `i`. Returns the buffer's length, or zero if it cannot be sorted.
    static WAVESORT_DEVICE u64 open_buffer(const batch_kernel& self, u64 i, u64 first, Job& job) {
      const auto length = static_cast<u64>(static_cast<element_of<Lengths>>(self.lengths[static_cast<i64>(i)]));
      if (length == 0) return 0;
      bool usable =
          point_at(job.keys, self.keys[i], first) && length <= max_count;  // a negative length has wrapped round
      if constexpr (Job::has_values) usable = point_at(job.values, self.values[i], first) && usable;
      if (usable || threadIdx.x != 0) return usable ? length : 0;
      if (self.skipped != nullptr) {
        fetch_add(self.skipped, 1);
      } else {
        self.faults.report(
            {length > max_count ? fault::bad_length : fault::null_buffer, i, static_cast<i64>(length), max_count});
      }
      return 0;
    }

    template <class Buffers>
    static WAVESORT_DEVICE bool point_at(Buffers& buffers, void* items, u64 first) {
      buffers.output = static_cast<typename Buffers::piece*>(items) + first * Buffers::pieces;
      buffers.input = buffers.output;
      return items != nullptr;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
