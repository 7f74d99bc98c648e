// Completes a selection's output, once for each of its places.
#pragma once

#include <wavesort/engine/groups.hpp>
#include <wavesort/engine/kernel.hpp>
#include <wavesort/radix/tile_io.hpp>
#include <wavesort/select/ask.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The lengths of regular groups, in the form of segments' offsets.
struct row_lengths {
  array_extent count;
  array_extent row;

  [[nodiscard]] WAVESORT_DEVICE u64 length_of(u64 /*group*/) const { return row.count(); }
};

/// Marks the places that a group has no item for. It may also copy the others from groups that were sorted whole, and
/// say where each head that still needs sorting lies.
template <class Job, class Lengths>
struct output_kernel {
  Job job;
  ask asked;
  Lengths lengths;
  u64 first_place;             ///< before which no group needs anything
  u64 sorted_stride = 0;       ///< of groups in the spare array
  u64* head_bounds = nullptr;  ///< all the groups' begins, and then their ends
  u64 sorted_already = 0;      ///< the longest group whose head is in order

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape{256, 4, 6};
    struct storage {};

    static WAVESORT_DEVICE void run(const output_kernel& self, storage& /*shared*/) {
      const Job& job = self.job;
      const u64 width = self.asked.width();
      const u64 groups = self.lengths.count.count();
      // Threads stand in a grid of groups and places, which spares them a division.
      const unsigned across_bits =
          lesser(bit_length(width - self.first_place - 1), bit_length(gridDim.x * shape.threads) - 1);
      const u64 thread = u64{blockIdx.x} * shape.threads + threadIdx.x;
      const u64 down = u64{gridDim.x} * shape.threads >> across_bits;
      if (thread >> across_bits >= down) return;
      for (u64 group = thread >> across_bits; group < groups; group += down) {
        const u64 length = self.lengths.length_of(group);
        const u64 found = self.asked.found(length);
        const u64 column = thread & low_bits<u64>(across_bits);
        if (self.head_bounds != nullptr && column == 0) {
          self.head_bounds[group] = group * width;
          self.head_bounds[self.lengths.count.capacity + group] =
              group * width + (length > self.sorted_already ? found : 0);
        }
        for (u64 place = self.first_place + column; place < width; place += u64{1} << across_bits) {
          const u64 to = group * width + place;
          const u64 from = group * self.sorted_stride + place;
          const bool copies = place < found && self.sorted_stride != 0;
          if (copies && job.wants_keys) job.keys.at(side::output, to).set(0, job.keys.at(side::spare, from).get(0));
          if constexpr (Job::has_values) {
            if (copies) job.values.at(side::output, to).set(0, job.values.at(side::spare, from).get(0));
            if (place >= found) job.values.at(side::output, to).set(0, position_as_value<Job>(~u64{0}));
          }
        }
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
