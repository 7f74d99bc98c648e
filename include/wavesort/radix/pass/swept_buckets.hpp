// Finds the boundaries of the buckets that a sweep left, by searching the swept keys, and adds them to the work lists.
#pragma once

#include <wavesort/radix/pass/work_lists.hpp>
#include <wavesort/radix/plan/sweep_plan.hpp>
#include <wavesort/warp/search.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A *seed* is one unit of this work: one of the two edges of an exact map (plan/key_map.hpp), or otherwise one chunk
/// of `work_lists::push_chunk`.
template <class Job>
class swept_buckets {
  using code = typename Job::wide_code;

 public:
  WAVESORT_DEVICE swept_buckets(const Job& job, const sweep_plan<Job>& plan, const work_lists& lists)
      : job_(job), plan_(plan), lists_(lists) {}

  [[nodiscard]] WAVESORT_DEVICE u64 seeds() const {
    if (!plan_.leaves_unlisted()) return 0;
    return plan_.leaves == leftover::edges ? 2 : ceil_div(plan_.n, opaque(lists_.chunk_length));
  }

  /// Lists the buckets of `count` seeds from `first` on, with one team of lanes searching for each. A chunk ends where
  /// the next one begins, so one more team searches for the end of the last. The whole block calls together, and
  /// `begins` has a word for each team.
  WAVESORT_DEVICE void list(u64 first, unsigned count, u64* begins) const {
    const unsigned search = threadIdx.x / lanes_per_search;
    if (plan_.leaves == leftover::edges) {
      if (search < count) list_edge(first + search != 0);
      return;
    }
    const u64 cut = (first + search) * lists_.chunk_length;
    const u64 next = cut + lists_.chunk_length;
    u64 begin = plan_.n;
    code here = 0;
    code after = 0;
    bool is_last_cut = false;  // the last cut that falls in a bucket is the one that lists it
    if (search <= count && cut < plan_.n) {
      const u64 previous = excess(cut, lists_.chunk_length);
      const code before = bucket_at(previous);
      here = bucket_at(cut);
      after = bucket_at(lesser(next, plan_.n - 1));
      is_last_cut = next >= plan_.n || after != here;
      if (before != here || is_last_cut) begin = start_of(here, before == here ? 0 : previous, cut);
    }
    if (is_team_leader()) begins[search] = begin;
    __syncthreads();
    if (search >= count || !is_last_cut) return;

    const u64 end = begins[search + 1];
    const unsigned top = plan_.map.top_of(job_.order, here);
    // The end of the first bucket matters only if that bucket is too long to be merged, or needs no more sorting.
    const bool is_apart = after != here && (top == 0 || end - begin > lists_.merged_limit);
    const u64 first_end = is_apart ? start_of(here + 1, cut, end) : end;
    if (is_team_leader()) lists_.push_chunk(begin, first_end, end, plan_.result, top, 0);
  }

 private:
  static WAVESORT_DEVICE bool is_team_leader() { return threadIdx.x % lanes_per_search == 0; }

  [[nodiscard]] WAVESORT_DEVICE code bucket_at(u64 i) const {
    return plan_.map.bucket_of_code(job_.order, job_.order(job_.keys.at(plan_.result, 0).get(i)));
  }

  /// The first position in [`first`, `last`] whose bucket index is at least `bucket_index`.
  [[nodiscard]] WAVESORT_DEVICE u64 start_of(code bucket_index, u64 first, u64 last) const {
    return lanes_first_where<lanes_per_search>(first, last, [&](u64 i) { return bucket_at(i) >= bucket_index; });
  }

  WAVESORT_DEVICE void list_edge(bool upper) const {
    const u64 cut = start_of(upper ? plan_.map.last_bucket : 1, 0, plan_.n);
    const item_range edge{upper ? cut : 0, upper ? plan_.n - cut : cut, plan_.result};
    if (is_team_leader() && edge.length != 0) lists_.push(edge, job_.order.end_bit, 0);
  }

  const Job& job_;
  const sweep_plan<Job>& plan_;
  const work_lists& lists_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
