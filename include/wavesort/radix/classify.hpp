// Reads the segments' offsets. Sorts the small segments on the spot, and lists the medium and large ones.
#pragma once

#include <wavesort/radix/wave_sort.hpp>
#include <wavesort/radix/work_lists.hpp>
#include <wavesort/warp/match.hpp>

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

/// A block takes `chunk` neighbouring segments at a time, and each of its waves a part of them. The small ones never
/// reach a list in device memory, and are sorted while their neighbours share cache lines with them.
template <class Job, class Offsets>
struct classify_kernel {
  Job job;
  Offsets offsets;
  work_lists lists;
  /// One launch takes only the segments that begin in the `reach` items from `origin`. See `small_segment`.
  u64 origin;
  u32 reach;
  unsigned chunk;
  unsigned small_limit;
  bool clears_counts;  ///< only for a grid of one block
  bool counts_small;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = wave_sort_shape;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned waves = threads / wave_size;

    struct storage {
      small_segment segments[threads * segments_per_thread];
      wave_sort_storage sorting;
    };

    static WAVESORT_DEVICE void run(const classify_kernel& self, storage& shared) {
      if (self.clears_counts) {
        if (threadIdx.x == 0) *self.lists.counts = {};
        __syncthreads();
      }
      const unsigned wave = threadIdx.x / wave_size;
      const unsigned part = ceil_div(self.chunk, waves);
      small_segment* const small = shared.segments + wave * wave_size * segments_per_thread;
      for (u64 first = (u64{blockIdx.x} * waves + wave) * part; first < self.offsets.count;
           first += u64{gridDim.x} * waves * part) {
        const unsigned count =
            classify(self, first, static_cast<unsigned>(lesser(self.offsets.count - first, part)), small);
        for (unsigned done = 0; done < count;) {
          const auto segment_at = [from = small + done](unsigned j) { return from[j]; };
          done += sort_small_segments(self.job, self.origin, segment_at, count - done, fetched_early, shared.sorting);
        }
      }
    }

    /// Leaves the small ones of `count` segments in `small`, those with the most `length_bits` first. Returns how many.
    static WAVESORT_DEVICE unsigned classify(const classify_kernel& self, u64 first, unsigned count,
                                             small_segment* small) {
      const unsigned lane = threadIdx.x % wave_size;
      const auto for_mine = [&](auto body) { for_rows<segments_per_thread, 1>(ceil_div(count, wave_size), body); };
      typename Offsets::bounds bounds[segments_per_thread]{};
      for_mine([&](unsigned i) { bounds[i] = self.offsets[first + lesser(i * wave_size + lane, count - 1)]; });
      small_segment mine[segments_per_thread]{};
      unsigned classes[segments_per_thread]{};  // one more than `length_bits`, while it waits for a place
      for_mine([&](unsigned i) {
        const auto begin = static_cast<u64>(bounds[i].begin);
        const u64 length = static_cast<u64>(bounds[i].end) - begin;
        if (i * wave_size + lane >= count || !self.offsets.is_good(bounds[i])) return;
        if (begin - self.origin >= self.reach) return;
        if (length > self.small_limit) {
          list(self, {begin, length, side::input});
        } else if (length != 0) {
          mine[i] = {static_cast<u32>(begin - self.origin), static_cast<u32>(length - 1)};
          classes[i] = mine[i].length_bits() + 1;
          if (length <= fetched_early) expect(self.job, begin, mine[i].last);
        }
      });

      unsigned placed = 0;
      for (;;) {
        unsigned top = 0;
        for_mine([&](unsigned i) { top = larger(top, classes[i]); });
        top = wave_max(top);
        if (top == 0) break;
        for_mine([&](unsigned i) {
          const lane_mask peers = ballot(classes[i] == top);
          if (classes[i] == top) {
            small[placed + count_lanes(peers & ((lane_mask{1} << lane) - 1))] = mine[i];
            classes[i] = 0;
          }
          placed += count_lanes(peers);
        });
      }
      if (self.counts_small && lane == 0) fetch_add(&self.lists.counts->small, placed);
      wave_barrier();
      return placed;
    }

    static WAVESORT_DEVICE void expect(const Job& job, u64 begin, unsigned last) {
      const auto both_ends = [&](const auto& items) {
        items.expect(0);
        items.expect(last);
      };
      both_ends(job.keys.at(side::input, begin));
      if constexpr (Job::has_values) {
        if (!generates_values(job, side::input)) both_ends(job.values.at(side::input, begin));
      }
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
