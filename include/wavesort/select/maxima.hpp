// The first phase of a top-k. A group is divided into *stretches* of consecutive keys, and one read of the group finds
// the best key of each stretch, which is called its *maximum*. Order the stretches by their maxima, breaking ties by
// position. The group's best k keys then lie in the first k stretches, so only those need to be read again.
//
// The *best* key is the one with the least code, whether the selection is of the largest keys or the smallest.
#pragma once

#include <wavesort/select/block_totals.hpp>
#include <wavesort/select/key_source.hpp>
#include <wavesort/select/selected_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// How a group is divided. Stretch i covers the 2^`bits` indices of the group's `key_source` that start at i << `bits`.
struct stretches {
  unsigned bits;
  u32 count;

  /// Divides the keys for a selection of the best `k`. Each stretch is at least 2^`min_bits` long.
  template <class Source>
  WAVESORT_DEVICE stretches(const Source& keys, unsigned k, unsigned min_bits)
      : bits(larger(larger(balanced_stretch_bits(bit_length(keys.length()), bit_length(k - 1)), min_bits),
                    Source::width_bits)),
        count(static_cast<u32>((keys.end() - 1) >> bits) + 1) {}

  /// Whether choosing among the stretches would exclude enough of them. If not, the block selects from all the keys.
  [[nodiscard]] WAVESORT_DEVICE bool are_worth_choosing(unsigned k) const { return count > 2 * k + extra_stretches(0); }
};

/// Writes the maxima for the positions [`first`, `end`). A wave takes one of its tiles at a time, or one stretch if
/// that is longer. Each such task is done in full by the call whose range contains the task's first index.
template <class Source>
WAVESORT_DEVICE void write_maxima(const Source& keys, stretches layout, u64 first, u64 end,
                                  typename Source::code* maxima) {
  using code = typename Source::code;
  constexpr unsigned rows = Source::tile::max_rows;
  constexpr unsigned row_length = wave_size * Source::width;
  const u64 task_length = larger(u64{1} << layout.bits, rows * row_length);
  const unsigned lanes = 1U << lesser(layout.bits - Source::width_bits, bit_length(wave_size) - 1);
  const unsigned lane = opaque(threadIdx.x) % wave_size;
  if (end == keys.length()) end = keys.end();

  WAVESORT_NO_UNROLL
  for (u64 start = ((first + task_length - 1) & ~(task_length - 1)) + wave_index() * task_length; start < end;
       start += blockDim.x / wave_size * task_length) {
    code best[rows];
    unrolled<rows>([&](unsigned row) { best[row] = ~code{0}; });
    WAVESORT_NO_UNROLL
    for (u64 at = start; at < lesser(start + task_length, keys.end()); at += rows * row_length) {
      code least[rows];
      keys.load(rows, at + lane * Source::width).find_minima(least);
      unrolled<rows>([&](unsigned row) { best[row] = lesser(best[row], least[row]); });
    }
    WAVESORT_UNROLL
    for (unsigned distance = 1; distance < rows; distance *= 2) {
      if (u64{1} << layout.bits <= distance * row_length) continue;
      unrolled<rows>([&](unsigned row) { best[row] = lesser(best[row], best[row | distance]); });
    }
    WAVESORT_NO_UNROLL
    for (unsigned distance = 1; distance < lanes; distance *= 2) {
      unrolled<rows>(
          [&](unsigned row) { best[row] = lesser(best[row], shuffle_item_xor<wave_size>(best[row], distance)); });
    }
    unrolled<rows>([&](unsigned row) {
      const u64 at = start + row * row_length + lane * Source::width;
      if ((at & low_bits<u64>(layout.bits)) == 0 && at < keys.end()) maxima[at >> layout.bits] = best[row];
    });
  }
}

/// Scratch for the maxima of the chunked groups. Their stretches are made long enough for all the maxima to fit.
template <class Code>
struct maxima_store {
  /// A group may have a partial stretch at each end.
  static constexpr unsigned padding_per_slot = 2;

  Code* maxima;
  u64 capacity;  ///< not counting the padding

  [[nodiscard]] WAVESORT_DEVICE unsigned min_bits(const joined_groups& joined) const {
    const unsigned bits = excess(bit_length(joined.length()), bit_length(capacity));
    return joined.length() >> bits > capacity ? bits + 1 : bits;
  }
  [[nodiscard]] WAVESORT_DEVICE Code* of_slot(const joined_groups& joined, unsigned slot) const {
    return maxima + (joined.start_of(slot) >> min_bits(joined)) + slot * padding_per_slot;
  }
};

/// Finds the maxima of the chunked groups, with one chunk per block. `head_kernel` then finishes each group.
template <class Query, class Shape, class Spans>
struct maxima_kernel {
  static constexpr unsigned threads = lesser(Shape::shape.threads, max_chunked_groups);

  Query query;
  selected_groups<Spans> groups;
  maxima_store<typename Query::code> store;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape{threads, Shape::shape.items, 4};

    struct storage {
      typename block_totals<u64, threads>::storage totals;
      u64 starts[threads + 1];
    };

    static WAVESORT_DEVICE void run(const maxima_kernel& self, storage& shared) {
      if (!self.groups.can_chunk()) return;
      block_totals<u64, threads> totals(shared.totals);
      const joined_groups joined(totals, self.groups, shared.starts);
      if (joined.length() == 0) return;
      joined.for_pieces(blockIdx.x, ceil_div(joined.length(), gridDim.x), [&](unsigned slot, u64 first, u64 end) {
        const group_span span = self.groups.at(slot);
        const auto k = static_cast<unsigned>(self.query.wanted(span));
        if (k == 0) return;
        const auto keys = self.query.template rough_keys<shape.items>(span);
        const stretches layout(keys, k, self.store.min_bits(joined));
        if (layout.are_worth_choosing(k)) write_maxima(keys, layout, first, end, self.store.of_slot(joined, slot));
      });
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
