// The kernels that give each block whole ranges to sort on chip.
#pragma once

#include <wavesort/block/radix_sort.hpp>
#include <wavesort/engine/work_lists.hpp>
#include <wavesort/radix/on_chip_sort.hpp>

namespace wavesort::detail {

/// Drains one list of buckets or, without a list, sorts `rows` rows of the input.
template <class Job, unsigned Class>
struct on_chip_kernel {
  Job job;
  bucket_list list;
  const u64* listed;
  u64 rows;
  array_extent row;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template policy<Family>.bucket[Class];
    using sort = on_chip_sort<Job, shape.threads, shape.items>;

    struct storage {
      typename sort::storage sorting;
      alignas(bucket) words_of<bucket> next;
    };

    static WAVESORT_DEVICE void run(const on_chip_kernel& self, storage& shared) {
      const bool listed = self.listed != nullptr;
      const u64 count = listed ? *self.listed : self.rows;
      const auto row = static_cast<u32>(listed ? 0 : self.row.count());
      if (blockIdx.x >= count || (!listed && row == 0)) return;
      // The next bucket is read while this one is sorted. A word a thread keeps it out of scalar registers, whose loads
      // are waited for at once.
      const unsigned word = threadIdx.x % words_of<bucket>::count;
      const auto word_of = [&](u64 i) { return reinterpret_cast<const u32*>(self.list.buckets + i)[word]; };
      u32 next = listed ? word_of(blockIdx.x) : 0;
      for (u64 i = blockIdx.x; i < count; i += gridDim.x) {
        if (threadIdx.x == word) shared.next.words[word] = next;
        __syncthreads();
        if (listed && i + gridDim.x < count) next = word_of(i + gridDim.x);
        const item_range row_range{i * self.row.capacity, row, side::input};
        const item_range range = listed ? copy_bits<bucket>(shared.next).range() : row_range;
        sort::run(self.job.at_group(range.begin), range, shared.sorting);
      }
    }
  };
};

/// The LSD sort of an array that fits one block. The keys carry their positions, which the values then follow.
template <class Job>
struct one_block_lsd_kernel {
  Job job;
  array_extent extent;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::tuning::one_block(Family);
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    using position = std::conditional_t<Job::has_values, u16, no_value>;
    using passes = radix_sort_passes<typename Job::key, position, threads, items, 1, 1>;
    using storage = typename passes::storage;

    static WAVESORT_DEVICE void run(const one_block_lsd_kernel& self, storage& shared) {
      const Job& job = self.job;
      const auto count = static_cast<unsigned>(self.extent.count());
      const typename passes::ranker::layout unsorted(count);
      const striped_layout<threads, items> sorted(count);
      typename Job::key keys[items]{};
      position sources[items]{};
      load_keys(job, {0, count, side::input}, 0, unsorted, keys);
      if constexpr (Job::has_values) {
        if (!generates_values(job, side::input) && threadIdx.x * items < count) {
          job.values.at(side::input, 0).expect(threadIdx.x * items);
        }
        for_held<items>(unsorted, [&](unsigned i) { sources[i] = static_cast<u16>(unsorted.position(i)); });
      }
      passes::sort(
          shared, keys, sources, unsorted, job.order, count, [&](unsigned i) { return sorted.position(i); }, keys,
          sources);

      const auto keys_out = job.keys.at(side::output, 0);
      for_held<items>(sorted, [&](unsigned i) { keys_out.set(sorted.position(i), keys[i]); });
      if constexpr (Job::has_values) {
        const auto values_out = job.values.at(side::output, 0);
        WAVESORT_NO_UNROLL
        for (unsigned part = 0; part < Job::value_pieces; ++part) {
          typename Job::piece values[items]{};
          if (generates_values(job, side::input)) {
            for_held<items>(sorted, [&](unsigned i) { values[i] = position_as_value<Job>(sources[i]); });
          } else {
            const auto values_in = job.values.at(side::input, 0);
            for_held<items>(sorted, [&](unsigned i) { values[i] = values_in.get(sources[i], part); });
          }
          __syncthreads();  // in place, all are read before any is written
          for_held<items>(sorted, [&](unsigned i) { values_out.set(sorted.position(i), values[i], part); });
        }
      }
    }
  };
};

}  // namespace wavesort::detail
