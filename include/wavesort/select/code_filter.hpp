// Block-wide stream compaction of the keys whose codes lie in a window (a range of codes). It is stable, so a selection
// breaks ties by position.
#pragma once

#include <wavesort/select/key_source.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Passes every code in [`low`, `bound`), and some of the *ties*, which are the codes equal to `bound`. The ties are
/// numbered from zero in order of position, and those numbered [`first_tie`, `end_tie`) pass. The whole block must call
/// `for_each`.
template <class Code, class Count>
struct code_filter {
  Code low;
  Code bound;
  Count first_tie;
  Count end_tie;

  /// Calls `put(number, position)` for each key that passes, numbering them from zero. `stage` must be able to hold all
  /// the keys that pass in one tile. After each tile it calls `visit(tile, number passed so far)`, and stops if that
  /// returns false.
  template <class Totals, class Source, class Put, class Visit>
  WAVESORT_DEVICE void for_each(Totals& totals, const Source& source, u32* stage, Put put, Visit visit) {
    using index = typename Source::index;
    index done = 0;
    for_tiles(source, [&](index start, const auto& tile) {
      const u32 size = append(totals, tile, stage);
      if (size != 0) __syncthreads();
      WAVESORT_NO_UNROLL
      for (unsigned i = opaque(threadIdx.x); i < size; i += blockDim.x) put(done + i, start + stage[i] - source.lead());
      done += size;
      return visit(tile, done);
    });
  }

 private:
  /// Lists the codes of the tile that pass, by their offsets in the tile, and returns the number that pass in the
  /// whole block. A barrier precedes the writes, so the caller needs none after reading the previous tile's list.
  template <class Totals, class Tile>
  WAVESORT_DEVICE u32 append(Totals& totals, const Tile& tile, u32* list) {
    const u32 below = low != bound ? tile.between(low, bound - 1) : 0;
    const u32 tied = end_tie != 0 ? tile.between(bound, bound) : 0;

    // One scan serves both kinds: a word counts the codes below `bound` in its low half and the ties in its high half.
    u32 before[Tile::rows]{};
    u32 in_wave = 0;
    unrolled<Tile::rows>([&](unsigned row) {
      const u32 own = count_ones(Tile::of_row(below, row)) | count_ones(Tile::of_row(tied, row)) << 16;
      if (ballot(own != 0) == 0) return;
      const u32 inclusive = quick_inclusive_sum(own);
      before[row] = in_wave + inclusive - own;
      in_wave += shuffle(inclusive, wave_size - 1);
    });
    const auto waves = totals.across_waves(in_wave);

    const auto skipped = static_cast<u32>(lesser(first_tie, 0xffff));
    const auto taken = static_cast<u32>(lesser(end_tie, 0xffff));
    const auto count_passed = [&](u32 counts) {
      return (counts & 0xffff) + excess(lesser(counts >> 16, taken), skipped);
    };
    const u32 first = first_own_index<Tile>();
    unrolled<Tile::rows>([&](unsigned row) {
      u32 counts = waves.before + before[row];
      WAVESORT_NO_UNROLL
      for (u32 bits = Tile::of_row(below | tied, row); bits != 0; bits &= bits - 1) {
        const unsigned column = count_trailing_zeros(bits);
        const u32 offset = count_passed(counts);
        counts += (Tile::of_row(tied, row) >> column & 1) != 0 ? 1U << 16 : 1U;
        if (count_passed(counts) != offset) list[offset] = first + row * wave_size * Tile::width + column;
      }
    });
    first_tie = excess(first_tie, waves.total >> 16);
    end_tie = excess(end_tie, waves.total >> 16);
    return count_passed(waves.total);
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
