// Finds the buckets that a sweep left, by searching the swept keys, and lists them.
#pragma once

#include <wavesort/engine/work_lists.hpp>
#include <wavesort/radix/sweep_plan.hpp>
#include <wavesort/warp/search.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The work comes in seeds: the two edges of an exact map, or else the windows of `work_lists::push_window`.
template <class Job>
class swept_buckets {
  using code = typename Job::wide_code;

 public:
  WAVESORT_DEVICE swept_buckets(const Job& job, const sweep_plan<Job>& plan, const work_lists& lists)
      : job_(job), plan_(plan), lists_(lists) {}

  [[nodiscard]] WAVESORT_DEVICE u64 seeds() const {
    if (!plan_.leaves_unlisted()) return 0;
    return plan_.leaves == leftover::edges ? 2 : ceil_div(plan_.n, opaque(lists_.window));
  }

  /// `lanes_a_search` aligned lanes call together.
  WAVESORT_DEVICE void list(u64 seed) const {
    const window found = plan_.leaves == leftover::edges ? edge(seed != 0) : window_at(seed * lists_.window);
    if (found.end == 0 || threadIdx.x % lanes_a_search != 0) return;
    lists_.push_window(found.begin, found.head_end, found.end, plan_.result, found.top, 0);
  }

 private:
  /// All zero where there is nothing to list.
  struct window {
    u64 begin;
    u64 head_end;
    u64 end;
    unsigned top;
  };

  [[nodiscard]] WAVESORT_DEVICE code step_at(u64 i) const {
    return plan_.map.step_of_code(job_.order, job_.order(job_.keys.at(plan_.result, 0).get(i)));
  }

  /// Where in [`first`, `last`] the steps reach `step`.
  [[nodiscard]] WAVESORT_DEVICE u64 start_of(code step, u64 first, u64 last) const {
    return lanes_first_where<lanes_a_search>(first, last, [&](u64 i) { return step_at(i) >= step; });
  }

  [[nodiscard]] WAVESORT_DEVICE window edge(bool upper) const {
    const u64 cut = start_of(upper ? plan_.map.last_step : 1, 0, plan_.n);
    if (upper && cut == plan_.n) return {};
    return {upper ? cut : 0, upper ? plan_.n : cut, upper ? plan_.n : cut, job_.order.end_bit};
  }

  [[nodiscard]] WAVESORT_DEVICE window window_at(u64 cut) const {
    const u64 previous = excess(cut, lists_.window);
    const u64 next = cut + lists_.window;
    const code before = step_at(previous);
    const code here = step_at(cut);
    const code after = step_at(lesser(next, plan_.n - 1));
    if (next < plan_.n && after == here) return {};  // the last cut in a bucket lists it

    const unsigned top = plan_.map.top_of(job_.order, here);
    const u64 begin = start_of(here, before == here ? 0 : previous, cut);
    const u64 end = next < plan_.n ? start_of(after, cut, next) : plan_.n;
    // The end of the first bucket matters only if it is too long to be merged, or is done.
    const bool is_apart = after != here && (top == 0 || end - begin > lists_.merged_limit);
    return {begin, is_apart ? start_of(here + 1, cut, end) : end, end, top};
  }

  const Job& job_;
  const sweep_plan<Job>& plan_;
  const work_lists& lists_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
