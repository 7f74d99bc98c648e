// What the kernels of `top_k` and `select_nth` are asked, and where their answers go. Such a *query* has:
//
//   code, measure                       the type of a code in registers, and what an item counts as
//   keys<Items>(begin, length)          a `key_source` of the input
//   wanted(span)                        zero if the group has nothing to give
//   first_window(span)                  a window of all the group's codes
//   choose(block, window, seen, group)  narrows a window by the histogram in the block's bins
//   writes_head()                       whether it has `put(span, place, position)` for each item of the head.
//                                       Otherwise it has `put_cut(span, position, size of the head)` for the last
//   width(), is_filled_by(length)       as in select/ask.hpp
//   has_marks()                         whether any output shows that a place is empty
//   mark_missing(span, first, step)     marks every `step`-th place that the group leaves empty, if the member `marks`
//   least_bins                          that its first histogram needs
//   found(span), is_sorted(), rough_keys<Items>(span), order_of_maxima()     only if it writes a head
//   wave_agent()                         the `Step` of groups/classify.hpp for small groups
#pragma once

#include <wavesort/groups/group_spans.hpp>
#include <wavesort/radix/on_chip/wave_sort.hpp>
#include <wavesort/select/ask.hpp>
#include <wavesort/select/orders.hpp>
#include <wavesort/select/radix_select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Small groups as `wave_sort` takes them, of which only what is asked is written. A `begin` here counts groups.
template <class Groups, class Ask>
struct small_heads {
  Groups groups;
  const Ask& asked;
  u64 first_row;

  WAVESORT_DEVICE small_segment operator()(unsigned j) const { return {j, groups(j).last}; }
  [[nodiscard]] WAVESORT_DEVICE u32 in_input(u32 j) const { return groups.in_input(groups(j).begin); }

  [[nodiscard]] WAVESORT_DEVICE u64 in_output(u32 j, u32 place) const {
    return number_of(j) * asked.width() + (Ask::is_head ? place : 0);
  }

  [[nodiscard]] WAVESORT_DEVICE bool writes(u32 j, u32 place) const {
    return asked.end(number_of(j), groups(j).last + 1) - 1 - place < asked.width();
  }

  [[nodiscard]] WAVESORT_DEVICE u64 number_of(u32 j) const { return first_row + groups.number_of(j); }
};

/// A wave sorts small groups in its registers.
template <class Job, class Ask>
struct wave_select_agent {
  using sort = wave_sort_agent<Job>;
  using storage = typename sort::storage;
  static constexpr bool needs_numbers = true;

  sort sorting;
  Ask asked;

  WAVESORT_DEVICE void expect(u64 begin, unsigned last) const { sorting.expect(begin, last); }

  template <class Groups>
  WAVESORT_DEVICE unsigned operator()(u64 origin, Groups groups, unsigned most, storage& shared) const {
    Job job = sorting.job;
    job.keys.skip(groups.position_of(origin), 0);  // the output does not count from there
    return sort::sort(job, 0, small_heads<Groups, Ask>{groups, asked, groups.number_at(origin)}, most, fetched_early,
                      shared);
  }
};

template <class Job, class Ask>
struct place_query {
  using code = typename Job::wide_code;
  using measure = unit_measure;
  using narrow = decltype(Job::order);
  using rough = rough_order<typename widened<narrow>::order>;
  using view = typename decltype(Job::keys)::view;
  static constexpr unsigned least_bins = 0;

  Job job;
  Ask asked;
  wide_order<narrow> order{widened<narrow>::of(job.order)};
  bool marks = true;

  static WAVESORT_HOST_DEVICE constexpr bool writes_head() { return Ask::is_head; }
  [[nodiscard]] u64 width() const { return asked.width(); }
  [[nodiscard]] bool is_filled_by(u64 length) const { return asked.is_filled_by(length); }
  static constexpr bool has_marks() { return Job::has_values; }
  [[nodiscard]] wave_select_agent<Job, Ask> wave_agent() const { return {{job}, asked}; }

  template <unsigned Items>
  [[nodiscard]] WAVESORT_DEVICE key_source<view, wide_order<narrow>, u64, Items> keys(u64 begin, u64 length) const {
    return {job.keys.at(side::input, begin), order, length};
  }

  template <unsigned Items>
  [[nodiscard]] WAVESORT_DEVICE key_source<view, wide_order<narrow, rough>, u64, Items> rough_keys(
      const group_span& span) const {
    return {job.keys.at(side::input, span.in), {{order.wide}}, span.length};
  }
  [[nodiscard]] WAVESORT_DEVICE maxima_order<rough, code> order_of_maxima() const { return {{order.wide}}; }

  [[nodiscard]] WAVESORT_DEVICE bool is_sorted() const { return asked.sorted; }
  [[nodiscard]] WAVESORT_DEVICE u64 wanted(const group_span& span) const { return asked.end(span.number, span.length); }
  /// The places of the output that the group fills.
  [[nodiscard]] WAVESORT_DEVICE u64 found(const group_span& span) const { return lesser(wanted(span), asked.width()); }

  [[nodiscard]] WAVESORT_DEVICE code_window<code, u64> first_window(const group_span& span) const {
    return {0, order.wide.in_range, wanted(span), span.length};
  }

  template <class Block>
  static WAVESORT_DEVICE code_window<code, u64> choose(Block& block, const code_window<code, u64>& within,
                                                       code_span<code> seen, u64 /*group*/) {
    return block.choose(within, seen);
  }

  WAVESORT_DEVICE void put(const group_span& span, u64 place, u64 position) const {
    const u64 to = span.number * asked.width() + place;
    if (job.wants_keys) job.keys.at(side::output, 0).set(to, job.keys.at(side::input, span.in).get(position));
    if constexpr (Job::has_values) job.values.at(side::output, 0).set(to, position_as_value<Job>(position));
  }
  WAVESORT_DEVICE void put_cut(const group_span& span, u64 position, u64 /*size*/) const { put(span, 0, position); }

  WAVESORT_DEVICE void mark_missing([[maybe_unused]] const group_span& span, [[maybe_unused]] u64 first,
                                    [[maybe_unused]] u32 step) const {
    if constexpr (Job::has_values) {
      WAVESORT_NO_UNROLL
      for (u64 place = found(span) + first; marks && place < asked.width(); place += step)
        job.values.at(side::output, 0).set(span.number * asked.width() + place, position_as_value<Job>(~u64{0}));
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
