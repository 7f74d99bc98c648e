// One block's share of merging sorted runs in device memory, stably and with no room to spare.
#pragma once

#include <wavesort/core/search.hpp>
#include <wavesort/radix/job.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Works in the job's output. One rotation turns the merge of two runs into two merges of half the size:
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

  /// Takes `length` items in sorted runs of `run`, which is `piece` times a power of two. Moves each item to the piece
  /// where it belongs when pairs of runs are merged, so that a stable sort of every piece ends the merge.
  WAVESORT_DEVICE void deal_to_pieces(u64 length, u64 run, unsigned piece) const {
    for (u64 half = run; half >= piece; half /= 2) {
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

  /// [`first`, `last`) is one or two sorted runs. Where they meet is found again, which spares a stack of such places.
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
