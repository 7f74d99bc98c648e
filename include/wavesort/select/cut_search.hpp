// What the two kernels that find a group's cut have in common. The cut is the last item of a head: `select_nth` and
// `top_p` write that item, and a `top_k` whose head is too long for the chip writes all the items up to it.
#pragma once

#include <wavesort/groups/group_spans.hpp>
#include <wavesort/select/code_filter.hpp>
#include <wavesort/select/radix_select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// All the threads of a block call together. See select/query.hpp for a `Query`.
template <class Query, class Shape>
struct cut_search {
  using code = typename Query::code;
  using measure = typename Query::measure;
  using selector = radix_select<code, u64, Shape>;
  using window = typename selector::window;

  /// Whether the window has at most `items` items. Its last code has the fewest units.
  static WAVESORT_DEVICE bool holds_at_most(const window& within, unsigned items) {
    return within.inside <= u64{items} * measure::units(within.high);
  }

  static WAVESORT_DEVICE bool is_settled(const Query& query, const window& within) {
    return query.writes_head() ? within.bounds_head(0) : within.low == within.high || holds_at_most(within, 1);
  }

  /// The place of the cut among the items of a settled window, from one.
  static WAVESORT_DEVICE u64 place_of_cut(const window& within) {
    return ceil_div(within.wanted, larger(measure::units(within.high), 1));
  }

  /// Writes the head's items among the source's keys from `place` on, in the order of their positions. The first key
  /// has the position `offset`, and at most `ties` of the window's items belong.
  template <class Source>
  static WAVESORT_DEVICE void write_head(const Query& query, selector& block, const group_span& span,
                                         const Source& keys, u64 offset, code bound, u64 ties, u64 place) {
    code_filter<code, u64>{0, bound, 0, ties}.for_each(
        block.totals, keys, block.template area<u32>(),
        [&](u64 number, u64 position) { query.put(span, place + number, offset + position); },
        [](const auto& /*tile*/, u64 /*done*/) { return true; });
  }

  /// Calls `put(position)` in the first thread, for the item of a settled window that has this `place` among the
  /// source's keys in it. `visit(tile)` says whether it needs to see the tiles after that item's.
  template <class Source, class Put, class Visit>
  static WAVESORT_DEVICE void find_cut(selector& block, const Source& source, const window& within, u64 place,
                                       u32* stage, Put put, Visit visit) {
    code_filter<code, u64>{within.low, within.high, place - 1, place}.for_each(
        block.totals, source, stage, [&](auto /*number*/, auto position) { put(position); },
        [&](const auto& tile, auto done) { return visit(tile) || done == 0; });
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
