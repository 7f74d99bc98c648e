// Radix select with one block per group, which finds the group's cut (see cut_search.hpp). Each round reads the whole
// group to make a histogram and narrow the window. If only the cut is written, the block copies the window's codes to
// shared memory as soon as they fit, and runs the remaining rounds there.
#pragma once

#include <wavesort/select/cut_search.hpp>
#include <wavesort/select/selected_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Query, class Shape, class Spans>
struct cut_kernel {
  Query query;
  selected_groups<Spans> groups;
  u32 count_limit;  ///< the maximum number of keys that are counted in 32 bits

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    using search = cut_search<Query, Shape>;
    using code = typename search::code;
    using selector = typename search::selector;
    using window = typename search::window;
    static constexpr bool counts_head = search::measure::is_weighted;

    struct storage {
      current_group group;
      u32 stage;
      typename selector::storage selecting;

      static constexpr std::size_t unused_bytes(unsigned threads) { return selector::unused_bytes(threads); }
    };

    static WAVESORT_DEVICE void run(const cut_kernel& self, storage& shared) {
      selector block(shared.selecting);
      self.groups.for_each(shared.group, [&] { block.clear_own_bins(); }, [&] { select(self, block, shared); });
    }

    static WAVESORT_DEVICE void select(const cut_kernel& self, selector& block, storage& shared) {
      const group_span& span = shared.group.span;
      if (self.groups.is_chunked(span)) return;
      self.query.mark_missing(span, opaque(threadIdx.x), blockDim.x);
      if (self.query.wanted(span) == 0) return;
      const auto keys = self.query.template keys<shape.items>(span.in, span.length);
      const unsigned capacity =
          self.query.writes_head() || span.length > self.count_limit ? 0 : selector::list_capacity();
      window within = narrow(self, block, keys, span, self.query.first_window(span), capacity);
      if constexpr (Query::writes_head()) {
        search::write_head(self.query, block, span, keys, 0, within.high, within.wanted, 0);
      } else {
        u64 cut = 0;
        u64 below = 0;  // how many of this thread's keys lie below the window
        const auto count_below = [&]([[maybe_unused]] const auto& tile) {
          if constexpr (counts_head) below += count_ones(tile.where([&](code each) { return each < within.low; }));
          return counts_head;
        };
        if (search::is_settled(self.query, within)) {
          search::find_cut(
              block, keys, within, search::rank_of_cut(within), &shared.stage, [&](u64 position) { cut = position; },
              count_below);
        } else {
          const auto listed = list_window(block, keys, within, count_below);
          within = narrow(self, block, listed, span, within, 0);
          search::find_cut(
              block, listed, within, search::rank_of_cut(within), &shared.stage,
              [&](u32 entry) { cut = block.listed_positions()[entry]; }, count_below);
        }
        if constexpr (counts_head) below = block.totals.across_threads(below).total;
        if (threadIdx.x == 0) self.query.put_cut(span, cut, below + search::rank_of_cut(within));
      }
    }

    /// Narrows the window until it is settled, or has at most `capacity` items.
    template <class Source>
    static WAVESORT_DEVICE window narrow(const cut_kernel& self, selector& block, const Source& source,
                                         const group_span& span, window within, unsigned capacity) {
      WAVESORT_NO_UNROLL
      while (!search::is_settled(self.query, within) && !search::holds_at_most(within, capacity)) {
        const code_span<code> seen = block.template count<typename search::measure>(source, within, self.count_limit);
        within = self.query.choose(block, within, seen, span.number);
      }
      return within;
    }

    /// Copies the positions and codes of the window's keys to the block's list, and returns a source for those codes.
    template <class Source, class Visit>
    static WAVESORT_DEVICE auto list_window(selector& block, const Source& keys, const window& within, Visit visit) {
      const unsigned capacity = selector::list_capacity();
      const u32 size = code_filter<code, u32>{within.low, within.high, 0, capacity}.list(
          block.totals, keys, block.listed_positions(), capacity, visit);
      __syncthreads();
      code* const codes = block.template area<code>();
      WAVESORT_NO_UNROLL
      for (unsigned i = opaque(threadIdx.x); i < size; i += blockDim.x)
        codes[i] = keys.code_at(block.listed_positions()[i]);
      __syncthreads();
      return array_source<selector::listed_per_thread>(codes, code_order<code>{}, size);
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
