// The code that cut_kernel.hpp and rounds_kernel.hpp share. Both find a group's *cut*, which is the last item of its
// head, by the radix select of radix_select.hpp. `select_nth` and `top_p` write only the cut. A `top_k` whose head is
// too long to sort on chip writes all the items up to the cut.
#pragma once

#include <wavesort/groups/group_spans.hpp>
#include <wavesort/select/code_filter.hpp>
#include <wavesort/select/radix_select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The whole block must call `write_head` and `find_cut`. See select/query.hpp for a `Query`.
template <class Query, class Shape>
struct cut_search {
  using code = typename Query::code;
  using measure = typename Query::measure;
  using selector = radix_select<code, u64, Shape>;
  using window = typename selector::window;

  /// Whether the window is guaranteed to have at most `items` items. No item has fewer units than the window's last
  /// code.
  static WAVESORT_DEVICE bool holds_at_most(const window& within, unsigned items) {
    return within.inside < (u64{items} + 1) * measure::units(within.high);
  }

  /// A window is *settled* if it needs no more narrowing: its items all tie, or it has only one, or a head is being
  /// written and contains all of them.
  static WAVESORT_DEVICE bool is_settled(const Query& query, const window& within) {
    return query.writes_head() ? within.determines_head() : within.low == within.high || holds_at_most(within, 1);
  }

  /// The rank of the cut among the items of a settled window, counted from one.
  static WAVESORT_DEVICE u64 rank_of_cut(const window& within) {
    if (measure::is_weighted && within.low != within.high) return 1;
    return ceil_div(within.wanted, larger(measure::units(within.high), 1));
  }

  /// Writes those of `keys` that belong to the head, in order of position, starting at index `first_output` of the
  /// group's output. They are the keys with codes below `bound`, and the first `ties` keys with codes equal to it.
  /// `offset` is the position of the first of `keys` in the group.
  template <class Source>
  static WAVESORT_DEVICE void write_head(const Query& query, selector& block, const group_span& span,
                                         const Source& keys, u64 offset, code bound, u64 ties, u64 first_output) {
    const auto put = query.writer(span);
    code_filter<code, u64>{0, bound, 0, ties}.for_each(
        block.totals, keys, block.template area<u32>(),
        [&](u64 number, u64 position) { put(first_output + number, offset + position); },
        [](const auto& /*tile*/, u64 /*done*/) { return true; });
  }

  /// Finds the `rank`-th key of the source, counted from one, that lies in a settled window, and calls `put(position)`
  /// for it in thread 0. It calls `visit(tile)` for each tile that it reads, and reads past that key's tile only while
  /// `visit` returns true.
  template <class Source, class Put, class Visit>
  static WAVESORT_DEVICE void find_cut(selector& block, const Source& source, const window& within, u64 rank,
                                       u32* stage, Put put, Visit visit) {
    code_filter<code, u64>{within.low, within.high, rank - 1, rank}.for_each(
        block.totals, source, stage, [&](auto /*number*/, auto position) { put(position); },
        [&](const auto& tile, auto done) { return visit(tile) || done == 0; });
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
