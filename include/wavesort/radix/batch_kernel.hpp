// Sorts many separate buffers in place, a block for each.
#pragma once

#include <wavesort/launch/faults.hpp>
#include <wavesort/launch/kernel.hpp>
#include <wavesort/radix/in_place_merge.hpp>
#include <wavesort/radix/on_chip/on_chip_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `Job` has pointer buffers, which each block aims at its own arrays. `Shape` is a `shape_setting`.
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
      u32 pieces;  ///< that are sorted, in this round
      u16 rounds;
      bool is_long;
    };

    struct storage {
      union {
        typename sort::storage sorting;
        typename merge::storage merging;
      };
      progress parked;  ///< while the sort needs every register
    };

    /// A buffer that does not fit on chip is a merge sort, each round of which ends by sorting every piece again. One
    /// loop takes all the pieces of all the buffers, since each further loop round the sort would cost it registers.
    static WAVESORT_DEVICE void run(const batch_kernel& self, storage& shared) {
      for (progress at{blockIdx.x, 0, 0, false}; at.buffer < self.count;) {
        Job job = self.job;
        const u64 first = u64{at.pieces} * limit;
        const u64 length = take_buffer(self, at.buffer, first, job);
        if (length != 0) {
          if (threadIdx.x == 0) shared.parked = {at.buffer, at.pieces, at.rounds, length > limit};
          sort::run(job, {0, lesser(length - first, limit), side::input}, shared.sorting);
          __syncthreads();
          at = shared.parked;
          __syncthreads();
        }
        if (!at.is_long || advance(self, at, shared)) at = {at.buffer + gridDim.x, 0, 0, false};
      }
    }

    /// Follows the sort of one piece of a long buffer, and says whether the whole buffer is now sorted.
    static WAVESORT_DEVICE bool advance(const batch_kernel& self, progress& at, storage& shared) {
      Job job = self.job;
      const u64 length = take_buffer(self, at.buffer, 0, job);
      if ((at.pieces + u64{1}) * limit < length) {
        ++at.pieces;
        return false;
      }
      const u64 run = u64{limit} << at.rounds++;
      if (run >= length) return true;
      merge(job, shared.merging).deal_to_pieces(length, run, limit);
      at.pieces = 0;
      return false;
    }

    /// Aims `job` at item `first` of buffer `i`. Gives the buffer's length, which is zero if it cannot be sorted.
    static WAVESORT_DEVICE u64 take_buffer(const batch_kernel& self, u64 i, u64 first, Job& job) {
      const auto length = static_cast<u64>(static_cast<element_of<Lengths>>(self.lengths[static_cast<i64>(i)]));
      if (length == 0) return 0;
      bool usable = aim(job.keys, self.keys[i], first) && length <= max_count;  // a negative length has wrapped round
      if constexpr (Job::has_values) usable = aim(job.values, self.values[i], first) && usable;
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
    static WAVESORT_DEVICE bool aim(Buffers& buffers, void* items, u64 first) {
      buffers.output = static_cast<typename Buffers::piece*>(items) + first * Buffers::pieces;
      buffers.input = buffers.output;
      return items != nullptr;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
