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
        count(((keys.end() - 1) >> bits) + 1) {}

  /// Whether choosing among the stretches would exclude enough of them. If not, the block selects from all the keys.
  [[nodiscard]] WAVESORT_DEVICE bool are_worth_choosing(unsigned k) const { return count > 2 * k + extra_stretches(0); }
};

/// Writes the maxima for the positions [`first`, `end`). A wave takes its share of a tile at a time, or one stretch if
/// that is longer. Each such task is done in full by the call whose range contains the task's first index.
template <class Source>
WAVESORT_DEVICE void write_maxima(const Source& keys, stretches layout, u32 first, u32 end,
                                  typename Source::code* maxima) {
  using code = typename Source::code;
  using tile = typename Source::tile;
  constexpr unsigned share = wave_size * tile::size;
  const u32 stretch = 1U << layout.bits;
  const u32 task_length = larger(stretch, share);
  // If a stretch is longer than one lane's share of a tile, each lane loads all its vectors from one stretch, so most
  // of the reduction needs no shuffle. Otherwise the lanes load consecutive vectors, because a lane that reads
  // consecutive vectors itself wastes half of each access.
  const bool spans_rows = stretch > tile::size;
  const unsigned lanes = spans_rows ? lesser(stretch, share) / tile::size : stretch / tile::width;
  const unsigned row_lanes = spans_rows ? lanes : wave_size;
  const unsigned lane = opaque(threadIdx.x) % wave_size;
  const unsigned own = (lane & ~(row_lanes - 1)) * tile::size + (lane & (row_lanes - 1)) * tile::width;
  if (end >= keys.length()) end = keys.end();

  const auto reduce_and_put = [&]<unsigned Count>(code(&best)[Count], u32 start) {
    WAVESORT_NO_UNROLL
    for (unsigned distance = 1; distance < lanes; distance *= 2)
      unrolled<Count>([&](unsigned i) { best[i] = lesser(best[i], shuffle_item_xor<wave_size>(best[i], distance)); });
    if ((lane & (lanes - 1)) != 0) return;
    unrolled<Count>([&](unsigned i) {
      const u32 at = start + own + i * wave_size * tile::width;
      if (at < keys.end()) maxima[at >> layout.bits] = best[i];
    });
  };

  WAVESORT_NO_UNROLL
  for (u32 start = ((first + task_length - 1) & ~(task_length - 1)) + wave_index() * task_length; start < end;
       start += blockDim.x / wave_size * task_length) {
    code of_rows[tile::rows];
    code of_task[]{~code{0}};
    u32 at = start;
    WAVESORT_NO_UNROLL
    do {
      keys.load(at + own, row_lanes * tile::width).find_minima(of_rows);
      unrolled<tile::rows>([&](unsigned row) { of_task[0] = lesser(of_task[0], of_rows[row]); });
      at += share;
    } while (at < lesser(start + task_length, keys.end()));
    spans_rows ? reduce_and_put(of_task, start) : reduce_and_put(of_rows, start);
  }
}

/// A group's maxima, in shared or device memory, as a source like `key_source`. A thread takes one vector at a time.
/// The last vector is padded with the worst code, so no load needs a guard.
template <class Code>
struct maxima_source {
  static constexpr unsigned width = sizeof(Code) <= 4 ? 8 : 4;
  using index = u32;
  using code = Code;
  using tile = code_tile<Code, 1, width>;

  Code* maxima;  ///< aligned to a vector
  u32 count;

  [[nodiscard]] WAVESORT_DEVICE u32 length() const { return ceil_div(count, width) * width; }
  [[nodiscard]] WAVESORT_DEVICE u32 end() const { return length(); }

  /// The whole block must call this, and a barrier must follow.
  WAVESORT_DEVICE void pad() const {
    if (count + threadIdx.x < length()) maxima[count + threadIdx.x] = ~Code{0};
  }

  [[nodiscard]] WAVESORT_DEVICE tile load(u32 first) const {
    struct alignas(widest_access) vector {
      Code codes[width];
    };
    const vector stored = *reinterpret_cast<const vector*>(maxima + first);
    tile loaded{{}, {first}, tile::full_mask};
    unrolled<width>([&](unsigned i) { loaded.codes[i] = stored.codes[i]; });
    return loaded;
  }
};

/// Scratch for the maxima of the chunked groups. Their stretches are made long enough for all the maxima to fit.
template <class Code>
struct maxima_store {
  static constexpr unsigned vector = maxima_source<Code>::width;
  /// A group may have a partial stretch at each end, and its maxima begin and end at multiples of a vector.
  static constexpr unsigned padding_per_slot = 3 * vector;

  Code* maxima;
  u64 capacity;  ///< not counting the padding

  /// Where a group's maxima lie, and the least stretch with which they fit there.
  struct share {
    Code* maxima;
    unsigned min_bits;
  };

  /// `start` and `total` are the group's start in the concatenation of the chunked groups, and the length of that.
  [[nodiscard]] WAVESORT_DEVICE share share_of(unsigned slot, u64 start, u64 total) const {
    unsigned bits = excess(bit_length(total), bit_length(capacity));
    if (total >> bits > capacity) ++bits;
    return {maxima + (start >> bits) / vector * vector + slot * padding_per_slot, bits};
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
      if (self.groups.spans.have_one_length()) {
        // The grid is a multiple of the slots, so no block pays for starting a second group.
        const auto slot_count = static_cast<u32>(self.groups.slot_count());
        const u32 parts = gridDim.x / slot_count;
        const u32 slot = blockIdx.x / parts;
        const group_span span = self.groups.at(slot);
        if (!self.groups.is_chunked(span)) return;
        const u32 part_length = ceil_div(static_cast<u32>(span.length), parts);
        const u32 first = blockIdx.x % parts * part_length;
        read(self, span, self.store.share_of(slot, slot * span.length, slot_count * span.length), first,
             first + part_length);
        return;
      }
      block_totals<u64, threads> totals(shared.totals);
      const joined_groups joined(totals, self.groups, shared.starts);
      if (joined.length() == 0) return;
      joined.for_pieces(blockIdx.x, ceil_div(joined.length(), gridDim.x), [&](unsigned slot, u64 first, u64 end) {
        read(self, self.groups.at(slot), self.store.share_of(slot, joined.start_of(slot), joined.length()),
             static_cast<u32>(first), static_cast<u32>(end));
      });
    }

    static WAVESORT_DEVICE void read(const maxima_kernel& self, const group_span& span,
                                     typename maxima_store<typename Query::code>::share stored, u32 first, u32 end) {
      const auto k = static_cast<unsigned>(self.query.wanted(span));
      if (k == 0 || first >= span.length) return;
      const auto keys = self.query.template keys<shape.items>(span.in, static_cast<u32>(span.length));
      const stretches layout(keys, k, stored.min_bits);
      if (layout.are_worth_choosing(k)) write_maxima(keys, layout, first, end, stored.maxima);
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
