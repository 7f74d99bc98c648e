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
      const u64 width = self.asked.width();
      const u64 groups = self.lengths.count.count();
      // Threads stand in a grid of groups and places, which spares them a division.
      const unsigned across_bits =
          lesser(bit_length((width - self.first_place - 1) / shape.items), bit_length(gridDim.x * shape.threads) - 1);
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
        for (u64 place = self.first_place + column; place < width; place += u64{shape.items} << across_bits) {
          complete_places(self, group, found, place, 1U << across_bits);
        }
      }
    }

    /// All of a thread's loads are on their way before its first store.
    static WAVESORT_DEVICE void complete_places(const output_kernel& self, u64 group, u64 found, u64 first, u32 step) {
      const Job& job = self.job;
      const u64 width = self.asked.width();
      const u64 from = group * self.sorted_stride;
      const u64 copied = self.sorted_stride != 0 ? found : 0;
      const auto for_places = [&](auto body) {
        unrolled<shape.items>([&](unsigned i) { body(i, first + u64{i} * step); });
      };
      typename Job::key keys[shape.items]{};
      [[maybe_unused]] typename Job::piece positions[shape.items]{};
      for_places([&](unsigned i, u64 place) {
        if (place < copied && job.wants_keys) keys[i] = job.keys.at(side::spare, from).get(place);
        if constexpr (Job::has_values) {
          positions[i] = position_as_value<Job>(~u64{0});
          if (place < copied) positions[i] = job.values.at(side::spare, from).get(place);
        }
      });
      for_places([&](unsigned i, u64 place) {
        if (place < copied && job.wants_keys) job.keys.at(side::output, group * width).set(place, keys[i]);
        if constexpr (Job::has_values) {
          if (place < copied || (place >= found && place < width))
            job.values.at(side::output, group * width).set(place, positions[i]);
        }
      });
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
