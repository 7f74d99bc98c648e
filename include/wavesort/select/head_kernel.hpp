// Top-k with one block per group, for a head (the best k items) that is short enough to sort on chip. The block chooses
// the best stretches by their maxima (see maxima.hpp), lists the keys in them that may belong to the head, and ranks
// those candidates.
#pragma once

#include <wavesort/select/candidates.hpp>
#include <wavesort/select/list_sort.hpp>
#include <wavesort/select/maxima.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A source like `key_source` that concatenates the chosen stretches. If `count` is zero, it covers all the keys.
template <class Keys>
class chosen_keys {
 public:
  using index = u32;
  using code = typename Keys::code;
  using tile = typename Keys::tile;

  WAVESORT_DEVICE chosen_keys(const Keys& keys, const u32* chosen, u32 count, unsigned stretch_bits)
      : keys_(keys), chosen_(chosen), count_(count), bits_(stretch_bits) {}

  [[nodiscard]] WAVESORT_DEVICE u32 end() const { return count_ != 0 ? count_ << bits_ : keys_.end(); }
  [[nodiscard]] WAVESORT_DEVICE u32 length() const { return count_ != 0 ? end() : keys_.length(); }

  [[nodiscard]] WAVESORT_DEVICE tile load(u32 first) const {
    u32 indices[tile::rows];
    unrolled<tile::rows>([&](unsigned row) { indices[row] = first + row * wave_size * tile::width; });
    if (count_ != 0) {
      for (u32& i : indices) i = i < end() ? chosen_[i >> bits_] << bits_ | (i & ((1U << bits_) - 1)) : keys_.end();
    }
    return keys_.gather(indices);
  }

 private:
  const Keys& keys_;
  const u32* chosen_;
  u32 count_;
  unsigned bits_;
};

/// A head must fill at most half of the block's list, unless the list can hold the whole group. A group must have at
/// most 2^31 keys.
template <class Query, class Shape, class Spans>
struct head_kernel {
  using code = typename Query::code;

  Query query;
  selected_groups<Spans> groups;
  maxima_store<code> store;
  bool overlaps_previous;  ///< with `maxima_kernel`. Only the blocks of chunked groups wait for that kernel

  template <gpu_family Family>
  struct on {
    using largest = largest_select_block<Shape, Family>;
    static constexpr tile_shape shape = largest::shape;
    static constexpr unsigned guaranteed_threads = Shape::shape.threads;
    using selector = radix_select<code, u32, largest>;
    using sorter = list_sort<selector, largest>;
    using window = typename selector::window;

    struct storage {
      current_group group;
      u32 chosen_stretches;
      u32 candidates;
      u32 written;
      typename sorter::storage sorting;
      typename selector::storage selecting;

      static constexpr std::size_t unused_bytes(unsigned threads) { return selector::unused_bytes(threads); }
    };

    static WAVESORT_DEVICE void run(const head_kernel& self, storage& shared) {
      selector block(shared.selecting);
      const auto prepare = [&] {
        block.clear_own_bins();
        if (threadIdx.x == 0) shared.chosen_stretches = shared.candidates = shared.written = 0;
      };
      self.groups.for_each(shared.group, prepare, [&] { select(self, block, shared); });
    }

    static WAVESORT_DEVICE void select(const head_kernel& self, selector& block, storage& shared) {
      const group_span& span = shared.group.span;
      self.query.mark_missing(span, opaque(threadIdx.x), blockDim.x);
      const auto k = static_cast<unsigned>(self.query.wanted(span));
      if (k == 0) return;
      if (k == span.length && !self.query.is_sorted()) {
        const auto put = self.query.writer(span);
        WAVESORT_NO_UNROLL
        for (unsigned i = opaque(threadIdx.x); i < k; i += blockDim.x) put(i, i);
        return;
      }
      const auto keys = self.query.template keys<shape.items>(span.in, static_cast<u32>(span.length));
      window within{0, self.query.first_window(span).high, k, keys.length()};
      bool is_tight = false;
      const u32 size = keys.length() <= k + slack_for(k) ? list_all(block, keys)
                                                         : list_head(self, block, shared, keys, within, is_tight);
      if (self.query.is_sorted()) {
        sorter(block, shared.sorting, size, {0, k})
            .run(is_tight ? code_span<code>{within.low, within.high} : sorter::unknown_span(), keys.length(),
                 self.query.writer(span));
      } else {
        write_unsorted(block, {block.list(), size}, keys.length(), within, shared.written, self.query.writer(span));
      }
    }

    /// Selects the head from the list, and writes it in any order.
    template <class Put>
    static WAVESORT_DEVICE void write_unsorted(selector& block, const listed_codes<code>& listed, u32 positions,
                                               window within, u32& written, Put put) {
      const head_bound<code> bound = bound_head(block, listed, positions, within, 0);
      for_own_tiles(listed, [&](const auto& tile) {
        if (bound(tile) != 0) put(atomicAdd(&written, 1U), tile.position_of(0), tile.codes[0]);
        return true;
      });
    }

    /// Ranking this many candidates beyond the head costs less than another histogram.
    static WAVESORT_DEVICE unsigned slack_for(unsigned k) {
      return lesser((k + blockDim.x) / 2, selector::list_capacity() - k);
    }

    /// Lists the head, together with a few other candidates, and returns the size of the list. It narrows `within`, and
    /// sets `is_tight` if that is then the span of the list's codes.
    ///
    /// Usually few keys are as good as the last chosen maximum, so that bound is narrowed only if they overflow the
    /// list, as happens when the group is sorted.
    template <class Keys>
    static WAVESORT_DEVICE unsigned list_head(const head_kernel& self, selector& block, storage& shared,
                                              const Keys& keys, window& within, bool& is_tight) {
      const unsigned k = within.wanted;
      code* maxima = block.template area<code>();
      const stretches layout = find_maxima(self, block, shared.group, keys, k, maxima);
      is_tight = layout.are_worth_choosing(k);
      const u32 count = is_tight ? choose_stretches(block, {maxima, layout.count}, shared.chosen_stretches, within) : 0;
      const chosen_keys<Keys> chosen(keys, block.extra(), count, layout.bits);
      within.inside = chosen.length();
      WAVESORT_NO_UNROLL
      for (;; is_tight = false) {
        const head_bound<code> bound =
            bound_head(block, chosen, keys.length(), within, is_tight ? ~u32{0} : slack_for(k));
        const unsigned size = list_candidates(block, chosen, bound, shared.candidates);
        if (size <= selector::list_capacity()) return size;
        __syncthreads();
        if (threadIdx.x == 0) shared.candidates = 0;  // the next `bound_head` has barriers, since it must narrow
      }
    }

    /// Reads the group and writes its maxima to shared memory at `maxima`. For a chunked group, it instead points
    /// `maxima` to those that `maxima_kernel` has written to device memory.
    template <class Keys>
    static WAVESORT_DEVICE stretches find_maxima(const head_kernel& self, selector& block, const current_group& group,
                                                 const Keys& keys, unsigned k, code*& maxima) {
      if (group.is_chunked) {
        const auto slot = static_cast<unsigned>(group.slot);
        u64 start = slot * group.span.length;
        u64 total = self.groups.slot_count() * group.span.length;
        if (!self.groups.spans.have_one_length()) {
          const joined_groups joined(block.totals, self.groups, block.template area<u64>());
          start = joined.start_of(slot);
          total = joined.length();
        }
        const auto stored = self.store.share_of(slot, start, total);
        maxima = stored.maxima;
        const stretches layout(keys, k, stored.min_bits);
        maxima_source<code>{maxima, layout.count}.pad();
        __syncthreads();
        wait_for_previous_kernel();
        return layout;
      }
      const stretches layout(keys, k, excess(bit_length(keys.end() - 1), bit_length(blockDim.x * shape.items) - 1));
      if (layout.are_worth_choosing(k)) {
        write_maxima(keys, layout, 0, keys.length(), maxima);
        maxima_source<code>{maxima, layout.count}.pad();
        __syncthreads();
      }
      return layout;
    }

    /// Lists the best `k` stretches, and possibly a few more, and returns their number. It narrows `head`, which is the
    /// group's first window, to the span from the best maximum to the last that is chosen.
    static WAVESORT_DEVICE u32 choose_stretches(selector& block, const maxima_source<code>& maxima, u32& size,
                                                window& head) {
      const unsigned k = head.wanted;
      const code_span<code> best = block.totals.reduce_span(own_bounds(maxima, k));
      window within{best.low, best.high, k, maxima.length()};
      const head_bound<code> bound = bound_head(block, maxima, maxima.length(), within, extra_stretches(k));
      head.low = best.low;
      head.high = bound.code;
      return list_keys(maxima, bound, block.extra(), size, ~u32{0},
                       [](code /*maximum*/, u32 stretch) { return stretch; });
    }

    /// This thread's share of a span that contains the best `k` maxima. The maxima are divided into sets of four, or of
    /// two if that would give fewer than `k` sets. Each set's best lies in the span, so the span holds at least `k`
    /// maxima.
    static WAVESORT_DEVICE code_span<code> own_bounds(const maxima_source<code>& maxima, unsigned k) {
      constexpr unsigned pairs = maxima_source<code>::width / 2;
      const bool in_fours = maxima.count / 4 >= k;
      code_span<code> own{~code{0}, 0};
      for_own_tiles(maxima, [&](const auto& tile) {
        code best[pairs];
        tile.find_minima(best);
        unrolled<pairs>([&](unsigned i) {
          own.low = lesser(own.low, best[i]);
          if (tile.position_of(2 * i) < maxima.count)
            own.high = larger(own.high, in_fours ? lesser(best[i], best[i ^ 1]) : best[i]);
        });
        return true;
      });
      return own;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
