// Top-k with one block per group, for a head (the best k items) that is short enough to sort on chip. The block chooses
// the best stretches by their maxima (see maxima.hpp), lists the keys in them that may belong to the head, and ranks
// those candidates.
#pragma once

#include <wavesort/select/code_filter.hpp>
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

  static WAVESORT_DEVICE unsigned lead() { return 0; }
  static WAVESORT_DEVICE void expect_tile(u32 /*start*/) {}
  [[nodiscard]] WAVESORT_DEVICE u32 end() const {
    return count_ != 0 ? count_ << bits_ : static_cast<u32>(keys_.end());
  }
  [[nodiscard]] WAVESORT_DEVICE u32 length() const { return end(); }

  [[nodiscard]] WAVESORT_DEVICE u64 position_in_group(u32 i) const { return index_in_group(i) - keys_.lead(); }
  [[nodiscard]] WAVESORT_DEVICE code code_at(u32 i) const { return keys_.code_at(position_in_group(i)); }

  [[nodiscard]] WAVESORT_DEVICE tile load(unsigned rows, u32 first) const {
    return keys_.gather(rows, [&](unsigned row) {
      const u32 i = first + row * wave_size * tile::width;
      return i < end() ? keys_.locate(index_in_group(i)) : vector_location<u64>{};
    });
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE u64 index_in_group(u32 i) const {
    return count_ != 0 ? u64{chosen_[i >> bits_]} << bits_ | (i & low_bits<u32>(bits_)) : i;
  }

  const Keys& keys_;
  const u32* chosen_;
  u32 count_;
  unsigned bits_;
};

/// A head must fill at most half of the block's list, unless the list can hold the whole group. A group that is not
/// chunked must have at most 2^31 keys.
template <class Query, class Shape, class Spans>
struct head_kernel {
  using code = typename Query::code;

  Query query;
  selected_groups<Spans> groups;
  maxima_store<code> store;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    using selector = radix_select<code, u32, Shape>;
    using window = typename selector::window;

    struct storage {
      current_group group;
      typename list_sort<code, Shape>::storage sorting;
      typename selector::storage selecting;

      static constexpr std::size_t unused_bytes(unsigned threads) { return selector::unused_bytes(threads); }
    };

    static WAVESORT_DEVICE void run(const head_kernel& self, storage& shared) {
      selector block(shared.selecting);
      self.groups.for_each(shared.group, [&] { block.clear_own_bins(); }, [&] { select(self, block, shared); });
    }

    static WAVESORT_DEVICE void select(const head_kernel& self, selector& block, storage& shared) {
      const group_span& span = shared.group.span;
      self.query.mark_missing(span, opaque(threadIdx.x), blockDim.x);
      const auto k = static_cast<unsigned>(self.query.wanted(span));
      if (k == 0) return;
      code* maxima = block.template area<code>();
      const stretches layout = find_maxima(self, block, shared.group, k, maxima);
      code_span<code> bounds{0, ~code{0}};
      const u32 count =
          layout.are_worth_choosing(k) ? choose_stretches(self, block, maxima, layout.count, k, bounds) : 0;
      const auto keys = self.query.template keys<shape.items>(span.in, span.length);
      const chosen_keys<std::remove_const_t<decltype(keys)>> chosen(keys, block.extra(), count, layout.bits);

      const unsigned size = list_candidates(block, chosen, {bounds.low, bounds.high, k, chosen.length()}, count != 0);
      const auto put = [&](unsigned rank, u32 i) { self.query.put(span, rank, chosen.position_in_group(i)); };
      if (size == k && !self.query.is_sorted()) {
        WAVESORT_NO_UNROLL
        for (unsigned i = opaque(threadIdx.x); i < size; i += blockDim.x) put(i, block.listed_positions()[i]);
      } else {
        list_sort<code, Shape>(block, shared.sorting, size).run(chosen, k, put);
      }
    }

    /// Reads the group and writes its maxima to shared memory at `maxima`. For a chunked group, it instead points
    /// `maxima` to those that `maxima_kernel` has written to device memory.
    static WAVESORT_DEVICE stretches find_maxima(const head_kernel& self, selector& block, const current_group& group,
                                                 unsigned k, code*& maxima) {
      const group_span& span = group.span;
      const auto keys = self.query.template rough_keys<shape.items>(span);
      if (self.groups.is_chunked(span)) {
        const joined_groups joined(block.totals, self.groups, block.template area<u64>());
        maxima = self.store.of_slot(joined, static_cast<unsigned>(group.slot));
        return {keys, k, self.store.min_bits(joined)};
      }
      const stretches layout(keys, k, excess(bit_length(keys.end() - 1), bit_length(blockDim.x * shape.items) - 1));
      if (layout.are_worth_choosing(k)) {
        write_maxima(keys, layout, 0, span.length, maxima);
        __syncthreads();
      }
      return layout;
    }

    /// Lists the best `k` stretches, and possibly a few more, in order of position, and returns their number. It sets
    /// `bounds` to a span that contains all the codes of the head.
    static WAVESORT_DEVICE u32 choose_stretches(const head_kernel& self, selector& block, code* stored, u32 count,
                                                unsigned k, code_span<code>& bounds) {
      const auto maxima = array_source<shape.items>(stored, self.query.order_of_maxima(), count);
      // Take the best maximum of each vector. The worst of those bounds the k-th best maximum, provided that there are
      // at least k vectors.
      code_span<code> own{~code{0}, 0};
      for_tiles(maxima, [&](u32 /*first*/, const auto& tile) {
        code best[std::remove_cvref_t<decltype(tile)>::max_rows];
        tile.find_minima(best);
        tile.for_vectors([&](unsigned row) {
          if (tile.of_row(tile.valid, row) != 0) own = {lesser(own.low, best[row]), larger(own.high, best[row])};
        });
        return true;
      });
      bounds = block.totals.reduce_span(own);
      if (count / maxima.width < k) bounds.high = ~code{0};

      const window within = block.narrow_to_head(maxima, {bounds.low, bounds.high, k, count}, extra_stretches(k));
      bounds.high = within.high;
      const u32 chosen = list_head(block, maxima, within, block.extra(), ~u32{0});
      __syncthreads();
      return chosen;
    }

    /// Lists the head, together with any other candidates in the window, and returns the size of the list. `is_tight`
    /// says that the window ends at the last chosen maximum. Usually few keys are that good, so such a window is
    /// narrowed only if its keys overflow the list, as happens when the group is sorted.
    template <class Source>
    static WAVESORT_DEVICE unsigned list_candidates(selector& block, const Source& keys, window within, bool is_tight) {
      const unsigned capacity = selector::list_capacity();
      const unsigned slack = lesser((within.wanted + blockDim.x) / 2, capacity - within.wanted);
      WAVESORT_NO_UNROLL
      for (;; is_tight = false) {
        if (!is_tight) within = block.narrow_to_head(keys, within, slack);
        const unsigned size = list_head(block, keys, within, block.listed_positions(), capacity);
        __syncthreads();
        if (size <= capacity) return size;
      }
    }

    template <class Source>
    static WAVESORT_DEVICE u32 list_head(selector& block, const Source& source, const window& within, u32* list,
                                         u32 capacity) {
      return code_filter<code, u32>{0, within.high, 0, within.wanted}.list(block.totals, source, list, capacity,
                                                                           [](const auto& /*tile*/) {});
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
