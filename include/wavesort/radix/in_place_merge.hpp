// A stable in-place merge of sorted runs in device memory, by rotations. One block does it, with no scratch.
#pragma once

#include <wavesort/core/search.hpp>
#include <wavesort/radix/job.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// It works in the job's output. One rotation turns the merge of two runs into two merges of half the size:
///
///     | a a a A A A A A | b b b b b B B B |    The small letters are the lower half of the merged items.
///     | a a a b b b b b | A A A A A B B B |
template <class Job, unsigned Threads>
class in_place_merge {
 public:
  struct storage {
    u64 second_run;
  };

  WAVESORT_DEVICE in_place_merge(const Job& job, storage& shared) : job_(job), shared_(shared) {}

  /// The `length` items form sorted runs of `run` items, which is `chunk` times a power of two. This moves each item to
  /// the chunk in which it belongs once pairs of runs are merged. A stable sort of every chunk then completes the
  /// merge.
  WAVESORT_DEVICE void distribute_to_chunks(u64 length, u64 run, unsigned chunk) const {
    for (u64 half = run; half >= chunk; half /= 2) {
      for (u64 first = 0; first + half < length; first += 2 * half) {
        halve(first, lesser(first + 2 * half, length), half);
      }
      __syncthreads();
    }
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE bool is_less(u64 i, u64 j) const {
    const auto keys = job_.keys.at(side::output, 0);
    return job_.order(keys.get(i)) < job_.order(keys.get(j));
  }

  /// Makes one rotation in [`first`, `last`), which is one or two sorted runs. It searches for the boundary between the
  /// runs each time, which avoids keeping a stack of boundaries.
  WAVESORT_DEVICE void halve(u64 first, u64 last, u64 half) const {
    u64 descent = 0;
    for (u64 i = first + 1 + threadIdx.x; i < last; i += Threads) descent = is_less(i, i - 1) ? i : descent;
    if (descent != 0) shared_.second_run = descent;
    if (!barrier_any(descent != 0)) return;

    const u64 second = shared_.second_run;
    // The lower half keeps the first run up to `begin`, and takes the second up to `end`.
    const u64 middle = first + half;
    const u64 begin = first_where<2>(larger(first, excess(middle, last - second)), lesser(middle, second),
                                     [&](u64 i) { return is_less(second + (middle - i) - 1, i); });
    const u64 end = second + (middle - begin);
    __syncthreads();
    reverse(begin, second);
    reverse(second, end);
    __syncthreads();
    reverse(begin, end);
  }

  WAVESORT_DEVICE void reverse(u64 begin, u64 end) const {
    WAVESORT_NO_UNROLL
    for (u64 i = threadIdx.x; i < (end - begin) / 2; i += Threads) {
      exchange(job_.keys, begin + i, end - 1 - i);
      if constexpr (Job::has_values) exchange(job_.values, begin + i, end - 1 - i);
    }
  }

  template <class Buffers>
  static WAVESORT_DEVICE void exchange(const Buffers& buffers, u64 i, u64 j) {
    const auto items = buffers.at(side::output, 0);
    WAVESORT_NO_UNROLL
    for (unsigned part = 0; part < Buffers::pieces; ++part) {
      const auto held = items.get(i, part);
      items.set(i, items.get(j, part), part);
      items.set(j, held, part);
    }
  }

  const Job& job_;
  storage& shared_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
