// The first step of a top-k. A group is divided into stretches of consecutive keys, and one read leaves the best key of
// each, which is called its maximum. The group's best k keys lie in the k stretches that are best by their maxima, and
// then by their positions, so only those are read again. The best key has the least code, in either direction.
#pragma once

#include <wavesort/select/block_totals.hpp>
#include <wavesort/select/key_source.hpp>
#include <wavesort/select/selected_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// How a group is divided. Stretch i is the 2^`bits` indices of its `key_source` from i << `bits`.
struct stretches {
  unsigned bits;
  u32 count;

  /// For a head of `k`, with stretches of at least 2^`least_bits`.
  template <class Source>
  WAVESORT_DEVICE stretches(const Source& keys, unsigned k, unsigned least_bits)
      : bits(larger(larger(balanced_stretch_bits(bit_length(keys.length()), bit_length(k - 1)), least_bits),
                    Source::width_bits)),
        count(static_cast<u32>((keys.end() - 1) >> bits) + 1) {}

  /// If they are not, the block selects from all the keys.
  [[nodiscard]] WAVESORT_DEVICE bool are_worth_choosing(unsigned k) const { return count > 2 * k + spare_stretches(0); }
};

/// Writes the maxima of the stretches that belong to the positions [`first`, `end`). A wave takes a tile at a time, or
/// a stretch if that is longer, and those belong where they begin.
template <class Source>
WAVESORT_DEVICE void leave_maxima(const Source& keys, stretches layout, u64 first, u64 end,
                                  typename Source::code* maxima) {
  using code = typename Source::code;
  constexpr unsigned rows = Source::tile::most_rows;
  constexpr unsigned row_length = wave_size * Source::width;
  const u64 step = larger(u64{1} << layout.bits, rows * row_length);
  const unsigned lanes = 1U << lesser(layout.bits - Source::width_bits, bit_length(wave_size) - 1);
  const unsigned lane = opaque(threadIdx.x) % wave_size;
  if (end == keys.length()) end = keys.end();

  WAVESORT_NO_UNROLL
  for (u64 start = ((first + step - 1) & ~(step - 1)) + wave_index() * step; start < end;
       start += blockDim.x / wave_size * step) {
    code best[rows];
    unrolled<rows>([&](unsigned row) { best[row] = ~code{0}; });
    WAVESORT_NO_UNROLL
    for (u64 at = start; at < lesser(start + step, keys.end()); at += rows * row_length) {
      code least[rows];
      keys.load(rows, at + lane * Source::width).find_least(least);
      unrolled<rows>([&](unsigned row) { best[row] = lesser(best[row], least[row]); });
    }
    WAVESORT_UNROLL
    for (unsigned apart = 1; apart < rows; apart *= 2) {
      if (u64{1} << layout.bits <= apart * row_length) continue;
      unrolled<rows>([&](unsigned row) { best[row] = lesser(best[row], best[row | apart]); });
    }
    WAVESORT_NO_UNROLL
    for (unsigned apart = 1; apart < lanes; apart *= 2) {
      unrolled<rows>([&](unsigned row) { best[row] = lesser(best[row], item_across<wave_size>(best[row], apart)); });
    }
    unrolled<rows>([&](unsigned row) {
      const u64 at = start + row * row_length + lane * Source::width;
      if ((at & low_bits<u64>(layout.bits)) == 0 && at < keys.end()) maxima[at >> layout.bits] = best[row];
    });
  }
}

/// Where the groups that are chunked keep their maxima. Stretches are made long enough that all fit.
template <class Code>
struct maxima_store {
  /// A group may have a partial stretch at each end.
  static constexpr unsigned spare_per_slot = 2;

  Code* maxima;
  u64 room;  ///< without the spare ones

  [[nodiscard]] WAVESORT_DEVICE unsigned least_bits(const chunked_line& line) const {
    const unsigned bits = excess(bit_length(line.length()), bit_length(room));
    return line.length() >> bits > room ? bits + 1 : bits;
  }
  [[nodiscard]] WAVESORT_DEVICE Code* of_slot(const chunked_line& line, unsigned slot) const {
    return maxima + (line.start_of(slot) >> least_bits(line)) + slot * spare_per_slot;
  }
};

/// Reads the groups that are chunked, for `head_kernel` to finish.
template <class Query, class Shape, class Spans>
struct maxima_kernel {
  static constexpr unsigned threads = lesser(Shape::shape.threads, most_chunked_groups);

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
      const chunked_line line(totals, self.groups, shared.starts);
      if (line.length() == 0) return;
      line.for_pieces(blockIdx.x, ceil_div(line.length(), gridDim.x), [&](unsigned slot, u64 first, u64 end) {
        const group_span span = self.groups.at(slot);
        const auto k = static_cast<unsigned>(self.query.wanted(span));
        if (k == 0) return;
        const auto keys = self.query.template rough_keys<shape.items>(span);
        const stretches layout(keys, k, self.store.least_bits(line));
        if (layout.are_worth_choosing(k)) leave_maxima(keys, layout, first, end, self.store.of_slot(line, slot));
      });
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
