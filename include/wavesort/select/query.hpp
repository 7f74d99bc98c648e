// The interface between the selection kernels and their callers, and its implementation for `top_k` and `select_nth`. A
// *query* tells a kernel where the keys are, which ranks to find and where to write them. select/request.hpp defines
// "head", select/radix_select.hpp "window" and "measure", and select/cut_search.hpp "cut". A query has:
//
//   code                                 the type of a code in registers
//   measure                              how many units each item counts as
//   min_bins                             the number of bins that the first histogram needs
//   keys<Items>(begin, length)           a `key_source` for part of the input, with indices of the type of `length`
//   wanted(span)                         zero if there is nothing to select from the group
//   first_window(span)                   a window that contains all the group's codes
//   choose(block, window, seen, group)   narrows a window by the histogram in the block's bins
//   writes_head()                        true if the whole head is written, and false if only the cut is
//   put_cut(span, position, head_size)   writes the cut
//   width(), is_filled_by(length)        as in select/request.hpp
//   can_mark_missing()                   whether any output can show that an item is missing
//   mark_missing(span, first, stride)    marks every `stride`-th output item that the group does not fill
//   marks_missing                        a member that turns `mark_missing` off when it is false
//   wave_agent()                         the `Agent` of groups/classify.hpp, which finishes small groups
//
// A query that writes a head also has:
//
//   writer(span)                         a function of (rank, position), which writes the item at `position` of the
//                                        group to index `rank` of its output. The item's code, as a third argument,
//                                        may save reading its key again
//   found(span)                          the number of output items that the group fills
//   is_sorted()                          whether the head must be written in sorted order
#pragma once

#include <wavesort/groups/group_spans.hpp>
#include <wavesort/radix/on_chip/wave_sort.hpp>
#include <wavesort/select/orders.hpp>
#include <wavesort/select/radix_select.hpp>
#include <wavesort/select/request.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Presents small groups to `wave_sort` so that it writes only the requested ranks. The `begin` of each group is its
/// index in `groups`, and not a position.
template <class Groups, class Request>
struct small_heads {
  Groups groups;
  const Request& request;
  u64 first_row;

  WAVESORT_DEVICE small_segment operator()(unsigned j) const { return {j, groups(j).last}; }
  [[nodiscard]] WAVESORT_DEVICE u32 in_input(u32 j) const { return groups.in_input(groups(j).begin); }

  [[nodiscard]] WAVESORT_DEVICE u64 in_output(u32 j, u32 rank) const {
    return number_of(j) * request.width() + (Request::is_head ? rank : 0);
  }

  [[nodiscard]] WAVESORT_DEVICE bool writes(u32 j, u32 rank) const {
    return request.end(number_of(j), groups(j).last + 1) - 1 - rank < request.width();
  }

  [[nodiscard]] WAVESORT_DEVICE u64 number_of(u32 j) const { return first_row + groups.number_of(j); }
};

/// The agent for small groups: a wave sorts them in its registers, and writes the requested ranks.
template <class Job, class Request>
struct wave_select_agent {
  using sort = wave_sort_agent<Job>;
  using storage = typename sort::storage;
  static constexpr bool needs_numbers = true;

  sort sorting;
  Request request;

  WAVESORT_DEVICE void prefetch_at(u64 begin, unsigned last) const { sorting.prefetch_at(begin, last); }

  template <class Groups>
  WAVESORT_DEVICE unsigned operator()(u64 origin, Groups groups, unsigned max_groups, storage& shared) const {
    Job job = sorting.job;
    job.keys.skip(groups.position_of(origin), 0);  // only the input is relative to the origin
    return sort::sort(job, 0, small_heads<Groups, Request>{groups, request, groups.number_at(origin)}, max_groups,
                      longest_early_prefetch, shared);
  }
};

/// The query of `top_k` and `select_nth`.
template <class Job, class Request>
struct selection_query {
  using code = typename Job::wide_code;
  using measure = unit_measure;
  using narrow = decltype(Job::order);
  /// `top_k` has no bit range.
  using cheapest = std::conditional_t<Request::is_head, whole_key_order<typename widened<narrow>::order>,
                                      same_order<typename widened<narrow>::order>>;
  using order_type = wide_order<narrow, typename cheapest::order>;
  using view = typename decltype(Job::keys)::view;
  static constexpr unsigned min_bins = 0;

  Job job;
  Request request;
  order_type order{cheapest::of(widened<narrow>::of(job.order))};
  bool marks_missing = true;

  static WAVESORT_HOST_DEVICE constexpr bool writes_head() { return Request::is_head; }
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 width() const { return request.width(); }
  [[nodiscard]] bool is_filled_by(u64 length) const { return request.is_filled_by(length); }
  static constexpr bool can_mark_missing() { return Job::has_values; }
  [[nodiscard]] wave_select_agent<Job, Request> wave_agent() const { return {{job}, request}; }

  template <unsigned Items, class Index>
  [[nodiscard]] WAVESORT_DEVICE key_source<view, order_type, Index, Items> keys(u64 begin, Index length) const {
    return {job.keys.at(side::input, begin), order, length};
  }

  [[nodiscard]] WAVESORT_DEVICE bool is_sorted() const { return request.sorted; }
  [[nodiscard]] WAVESORT_DEVICE u64 wanted(const group_span& span) const {
    return request.end(span.number, span.length);
  }
  /// The number of output items that the group fills.
  [[nodiscard]] WAVESORT_DEVICE u64 found(const group_span& span) const {
    return lesser(wanted(span), request.width());
  }

  [[nodiscard]] WAVESORT_DEVICE code_window<code, u64> first_window(const group_span& span) const {
    return {0, order.wide.in_range, wanted(span), span.length};
  }

  template <class Block>
  static WAVESORT_DEVICE code_window<code, u64> choose(Block& block, const code_window<code, u64>& within,
                                                       code_span<code> seen, u64 /*group*/) {
    return block.choose(within, seen);
  }

  WAVESORT_DEVICE auto writer(const group_span& span) const {
    const u64 first = span.number * request.width();
    return [this, in = job.keys.at(side::input, span.in), keys = job.keys.at(side::output, job.wants_keys ? first : 0),
            positions = positions_from(first)](auto rank, auto position, auto... known_code) {
      if (job.wants_keys) {
        typename Job::key key{};
        if (!(order.decode(static_cast<typename order_type::code>(known_code), key) || ...)) key = in.get(position);
        keys.set(rank, key);
      }
      if constexpr (Job::has_values) positions.set(rank, position_as_value<Job>(position));
    };
  }
  WAVESORT_DEVICE void put_cut(const group_span& span, u64 position, u64 /*size*/) const { writer(span)(0U, position); }

  WAVESORT_DEVICE void mark_missing([[maybe_unused]] const group_span& span, [[maybe_unused]] u64 first,
                                    [[maybe_unused]] u32 stride) const {
    if constexpr (Job::has_values) {
      if (!marks_missing) return;
      WAVESORT_NO_UNROLL
      for (u64 rank = found(span) + first; rank < request.width(); rank += stride)
        job.values.at(side::output, 0).set(span.number * request.width() + rank, position_as_value<Job>(~u64{0}));
    }
  }

 private:
  WAVESORT_DEVICE auto positions_from([[maybe_unused]] u64 first) const {
    if constexpr (Job::has_values) {
      return job.values.at(side::output, first);
    } else {
      return no_value{};
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
