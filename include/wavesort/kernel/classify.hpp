// Reads the segments' offsets. Sorts the small segments on the spot, and lists the medium and large ones.
#pragma once

#include <wavesort/block/radix_rank.hpp>
#include <wavesort/kernel/small_sort.hpp>
#include <wavesort/kernel/work_lists.hpp>

namespace wavesort::detail {

template <class Begins, class Ends>
struct segment_offsets {
  mutable Begins begins;
  mutable Ends ends;
  u64 count;
  u64 n;

  struct bounds {
    i64 begin;
    i64 end;
  };

  WAVESORT_DEVICE bounds operator[](u64 segment) const {
    const auto i = static_cast<std::ptrdiff_t>(segment);
    return {saturated(static_cast<element_of<Begins>>(begins[i])), saturated(static_cast<element_of<Ends>>(ends[i]))};
  }

  [[nodiscard]] WAVESORT_HOST_DEVICE bool is_good(bounds segment) const {
    return segment.begin >= 0 && segment.begin <= segment.end && static_cast<u64>(segment.end) <= n;
  }
};

/// A block takes `chunk` neighbouring segments at a time. The small ones never reach a list in device memory, and are
/// sorted while their neighbours share cache lines with them.
template <class Job, class Offsets>
struct classify_kernel {
  Job job;
  Offsets offsets;
  work_lists lists;
  unsigned chunk;
  unsigned small_limit;
  bool clears_counts;  ///< only for a grid of one block
  bool counts_small;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = small_sort_shape;
    static constexpr unsigned threads = shape.threads;
    // Class c holds segments of up to 2^c items. The last holds those that `small_sort` is not given.
    using ranker = block_radix_rank<threads, segments_per_thread, 4>;
    static constexpr unsigned not_small = ranker::digits - 1;
    using sort = small_sort<Job>;

    /// The layout in which a thread holds a whole segment of one item.
    struct one_item {
      static constexpr unsigned rows = 1;
      static constexpr unsigned held = 1;
      static WAVESORT_DEVICE unsigned position(unsigned /*i*/) { return 0; }
    };

    struct storage {
      typename ranker::storage ranking;
      small_segment segments[threads * segments_per_thread];
      u32 class_start[ranker::digits];
      typename sort::storage sorting;
    };

    static WAVESORT_DEVICE void run(const classify_kernel& self, storage& shared) {
      if (self.clears_counts) {
        if (threadIdx.x == 0) *self.lists.counts = {};
        __syncthreads();
      }
      for (u64 first = u64{blockIdx.x} * self.chunk; first < self.offsets.count; first += u64{gridDim.x} * self.chunk) {
        if (!classify(self, first, shared)) continue;
        __syncthreads();
        sort_small(self, shared);
      }
    }

    /// Returns whether it leaves any segments for `sort_small`.
    static WAVESORT_DEVICE bool classify(const classify_kernel& self, u64 first, storage& shared) {
      const typename ranker::layout layout(static_cast<unsigned>(lesser(self.offsets.count - first, self.chunk)));
      typename Offsets::bounds bounds[segments_per_thread]{};
      for_held<segments_per_thread>(layout, [&](unsigned i) { bounds[i] = self.offsets[first + layout.position(i)]; });
      unsigned classes[segments_per_thread]{};
      bool any_small = false;
      for_held<segments_per_thread>(layout, [&](unsigned i) {
        const auto begin = static_cast<u64>(bounds[i].begin);
        const u64 length = self.offsets.is_good(bounds[i]) ? static_cast<u64>(bounds[i].end) - begin : 0;
        classes[i] = not_small;
        if (length > self.small_limit) {
          list(self, {begin, length, side::input});
        } else if (length == 1) {
          copy_one(self.job, begin);
        } else if (length != 0) {
          classes[i] = bit_length(static_cast<u32>(length - 1));
          any_small = true;
        }
        if (self.counts_small && length - 1 < self.small_limit) fetch_add(&self.lists.counts->small, 1);
      });
      // This barrier also keeps the writes below after the last chunk's reads.
      if (!barrier_any(any_small)) return false;

      unsigned ranks[segments_per_thread]{};
      const auto counts = ranker(shared.ranking).rank(classes, ranks, [](unsigned c) { return c; }, layout);
      ranker::for_owned_digits([&](unsigned i, unsigned c) { shared.class_start[c] = counts.start[i]; });
      for_held<segments_per_thread>(layout, [&](unsigned i) {
        if (classes[i] == not_small) return;
        shared.segments[ranks[i]] = {static_cast<u64>(bounds[i].begin),
                                     static_cast<unsigned>(bounds[i].end - bounds[i].begin)};
      });
      return true;
    }

    static WAVESORT_DEVICE void copy_one(const Job& job, u64 at) {
      if (job.is_output(side::input)) return;
      const item_range item{at, 1, side::input};
      typename Job::key key[1];
      load_keys(job, item, 0, one_item{}, key);
      if constexpr (Job::has_values) {
        WAVESORT_NO_UNROLL
        for (unsigned part = 0; part < Job::value_pieces; ++part) {
          typename Job::piece value[1]{};
          load_values(job, item, 0, one_item{}, part, value);
          job.values.at(side::output, at).set(0, value[0], part);
        }
      }
      job.keys.at(side::output, at).set(0, key[0]);
    }

    static WAVESORT_DEVICE void list(const classify_kernel& self, item_range segment) {
      if (self.lists.fits_on_chip(segment.length)) {
        self.lists.push_bucket(segment);
      } else if (load_relaxed(&self.lists.counts->admitted) <= self.offsets.n &&
                 fetch_add(&self.lists.counts->admitted, segment.length) + segment.length <= self.offsets.n) {
        // Only overlapping segments can add up to more than the array, and the lists have no room for those. The
        // first test keeps their sum from wrapping round.
        self.lists.push_large(segment, self.job.order.end_bit, 0);
      }
    }

    /// Deals the wave-loads of all the classes out to the waves in turn.
    static WAVESORT_DEVICE void sort_small(const classify_kernel& self, storage& shared) {
      constexpr unsigned waves = threads / wave_size;
      unsigned turn = threadIdx.x / wave_size;
      WAVESORT_NO_UNROLL
      for (unsigned c = 1; 1U << c <= max_small_segment; ++c) {
        const unsigned start = shared.class_start[c];
        const unsigned count = shared.class_start[c + 1] - start;
        if (count == 0) continue;
        const unsigned at_once = sort::segments_a_wave(c);
        const unsigned loads = ceil_div(count, at_once);
        for (; turn < loads; turn += waves) {
          const unsigned first = turn * at_once;
          const auto segment_at = [&](unsigned j) { return shared.segments[start + first + j]; };
          sort::run(self.job, c, lesser(count - first, at_once), segment_at, shared.sorting);
        }
        turn -= loads;
      }
    }
  };
};

/// For `debug_synchronous`: one block finds the first segment that would be skipped.
template <class Offsets>
struct find_bad_segment_kernel {
  struct finding {
    u64 index;  ///< the segment count if all are good
    typename Offsets::bounds bounds;
  };

  Offsets offsets;
  finding* found;

  template <gpu_family>
  struct on {
    static constexpr unsigned threads = 256;
    static constexpr tile_shape shape{threads, 1, 1};
    struct storage {
      u32 first_thread;
    };

    static WAVESORT_DEVICE void run(const find_bad_segment_kernel& self, storage& shared) {
      if (threadIdx.x == 0) {
        shared.first_thread = threads;
        *self.found = {self.offsets.count, {}};
      }
      for (u64 first = 0; first < self.offsets.count; first += threads) {
        const u64 index = first + threadIdx.x;
        const bool bad = index < self.offsets.count && !self.offsets.is_good(self.offsets[index]);
        if (!barrier_any(bad)) continue;
        if (bad) atomicMin(&shared.first_thread, threadIdx.x);
        __syncthreads();
        if (threadIdx.x == shared.first_thread) *self.found = {index, self.offsets[index]};
        return;
      }
    }
  };
};

}  // namespace wavesort::detail
