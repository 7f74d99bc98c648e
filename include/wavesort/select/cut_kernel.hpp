// Radix select with one block per group, which finds the group's cut (see cut_search.hpp). Each round reads the whole
// group to make a histogram and narrow the window. If only the cut is written, the block lists the window's keys in
// shared memory as soon as they fit, and ranks them there.
#pragma once

#include <wavesort/select/candidates.hpp>
#include <wavesort/select/cut_search.hpp>
#include <wavesort/select/first_histogram.hpp>
#include <wavesort/select/list_sort.hpp>
#include <wavesort/select/selected_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Query, class Shape, class Spans>
struct cut_kernel {
  Query query;
  selected_groups<Spans> groups;
  u32 count_limit;  ///< the maximum number of keys that are counted in 32 bits
  partial_histograms<typename Query::code> partial;
  bool overlaps_previous = partial.parts != 0;

  template <gpu_family Family>
  struct on {
    using largest = largest_select_block<Shape, Family>;
    static constexpr tile_shape shape = largest::shape;
    static constexpr unsigned guaranteed_threads = Shape::shape.threads;
    using search = cut_search<Query, largest>;
    using code = typename search::code;
    using selector = typename search::selector;
    using window = typename search::window;
    using sorter = list_sort<selector, largest>;
    static constexpr bool counts_head = search::measure::is_weighted;

    struct storage {
      current_group group;
      u32 stage;
      u32 candidates;
      typename sorter::storage sorting;
      typename selector::storage selecting;

      static constexpr std::size_t unused_bytes(unsigned threads) { return selector::unused_bytes(threads); }
    };

    static WAVESORT_DEVICE void run(const cut_kernel& self, storage& shared) {
      selector block(shared.selecting);
      const auto prepare = [&] {
        block.clear_own_bins();
        if (threadIdx.x == 0) shared.candidates = 0;
      };
      self.groups.for_each(shared.group, prepare, [&] { select(self, block, shared); });
    }

    static WAVESORT_DEVICE void select(const cut_kernel& self, selector& block, storage& shared) {
      const group_span& span = shared.group.span;
      if (shared.group.is_chunked) return;
      self.query.mark_missing(span, opaque(threadIdx.x), blockDim.x);
      if (self.query.wanted(span) == 0) return;
      const auto keys = self.query.template keys<shape.items>(span.in, span.length);
      const unsigned capacity =
          self.query.writes_head() || span.length > self.count_limit ? 0 : selector::list_capacity();
      window within = narrow(self, block, keys, shared.group, self.query.first_window(span), capacity,
                             !Query::writes_head() && self.partial.covers(span));
      if constexpr (Query::writes_head()) {
        search::write_head(self.query, block, span, keys, 0, within.high, within.wanted, 0);
      } else {
        if (capacity != 0 && search::holds_at_most(within, capacity)) {
          rank_window(self, block, keys, within, shared);
        } else {
          search_ties(self, block, keys, within, shared);
        }
      }
    }

    /// Finds the cut in a settled window, by reading the keys in order.
    template <class Source>
    static WAVESORT_DEVICE void search_ties(const cut_kernel& self, selector& block, const Source& keys,
                                            const window& within, storage& shared) {
      u64 cut = 0;
      u64 below = 0;
      search::find_cut(
          block, keys, within, search::rank_of_cut(within), &shared.stage, [&](u64 position) { cut = position; },
          [&]([[maybe_unused]] const auto& tile) {
            if constexpr (counts_head) below += count_ones(tile.below(within.low));
            return counts_head;
          });
      if constexpr (counts_head) below = block.totals.across_threads(below).total;
      if (threadIdx.x == 0) self.query.put_cut(shared.group.span, cut, below + search::rank_of_cut(within));
    }

    /// Finds the cut in a window that fits the block's list. A window of weights is first narrowed on that list, until
    /// it gives the cut's rank.
    template <class Source>
    static WAVESORT_DEVICE void rank_window(const cut_kernel& self, selector& block, const Source& keys, window within,
                                            storage& shared) {
      const group_span& span = shared.group.span;
      u32 below = 0;
      const auto in_window = [&](const auto& tile) {
        if constexpr (counts_head) below += count_ones(tile.below(within.low));
        return tile.between(within.low, within.high);
      };
      // A group that fits the list has had no histogram, so its window is still the first.
      const bool lists_all = !counts_head && span.length <= selector::list_capacity();
      const listed_codes<code> listed{
          block.list(), lists_all ? list_all(block, keys) : list_candidates(block, keys, in_window, shared.candidates)};
      u32 listed_below = 0;
      if constexpr (counts_head) {
        within = narrow(self, block, listed, shared.group, within, 0, false);
        u32 inside = ~u32{0};  // the position of a key in the window, if this thread has one
        for_own_tiles(listed, [&](const auto& tile) {
          listed_below += tile.below(within.low);
          if (tile.between(within.low, within.high) != 0) inside = tile.position_of(0);
          return true;
        });
        below = block.totals.across_threads(below + listed_below).total;
        if (search::holds_at_most(within, 1)) {
          if (inside != ~u32{0}) self.query.put_cut(span, inside, below + 1);
          return;
        }
        listed_below = block.totals.across_threads(listed_below).total;
      }
      const auto rank = static_cast<u32>(search::rank_of_cut(within));
      const u32 end = listed_below + rank;
      sorter(block, shared.sorting, listed.size, {end - 1, end})
          .run(sorter::unknown_span(), static_cast<u32>(span.length),
               [&](unsigned listed_rank, u32 position, code /*cut*/) {
                 if (listed_rank + 1 == end) self.query.put_cut(span, position, below + rank);
               });
    }

    /// Narrows the window until it is settled, or has at most `capacity` items. With `is_counted`, the first histogram
    /// comes from `first_histogram_kernel`.
    template <class Source>
    static WAVESORT_DEVICE window narrow(const cut_kernel& self, selector& block, const Source& source,
                                         const current_group& group, window within, unsigned capacity,
                                         bool is_counted) {
      WAVESORT_NO_UNROLL
      for (; !search::is_settled(self.query, within) && !search::holds_at_most(within, capacity); is_counted = false) {
        const code_span<code> seen =
            is_counted ? self.partial.load(block, within, static_cast<unsigned>(group.slot))
                       : block.template count<typename search::measure>(source, within, self.count_limit);
        within = self.query.choose(block, within, seen, group.span.number);
      }
      return within;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
