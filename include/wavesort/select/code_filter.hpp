// Block-wide stream compaction of the keys whose codes lie in a window (a range of codes). It is stable, so a selection
// breaks ties by position.
#pragma once

#include <wavesort/select/key_source.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Passes every code in [`low`, `bound`), and some of the *ties*, which are the codes equal to `bound`. The ties are
/// numbered from zero in order of position, and those numbered [`first_tie`, `end_tie`) pass. The whole block must call
/// each function.
template <class Code, class Count>
struct code_filter {
  Code low;
  Code bound;
  Count first_tie;
  Count end_tie;

  /// Writes the positions of the keys that pass to `list`, and returns their number. It stops early once that number
  /// exceeds `capacity`. It calls `visit(tile)` for each tile that it reads. The caller needs a barrier before reading
  /// the list.
  template <class Totals, class Source, class Visit>
  WAVESORT_DEVICE u32 list(Totals& totals, const Source& source, u32* list, u32 capacity, Visit visit) {
    u32 size = 0;
    for_tiles(source, [&](auto first, const auto& tile) {
      visit(tile);
      size += append(totals, tile, static_cast<u32>(first) - source.lead(), list + size, capacity - size);
      return size <= capacity;
    });
    return size;
  }

  /// Calls `put(number, position)` for each key that passes, numbering them from zero. `stage` must be able to hold all
  /// the keys that pass in one tile. After each tile it calls `visit(tile, number passed so far)`, and stops if that
  /// returns false.
  template <class Totals, class Source, class Put, class Visit>
  WAVESORT_DEVICE void for_each(Totals& totals, const Source& source, u32* stage, Put put, Visit visit) {
    using index = typename Source::index;
    index done = 0;
    for_tiles(source, [&](index first, const auto& tile) {
      // A tile begins at a multiple of the full tile size. Indices are staged relative to that, so they fit in 32 bits.
      const index start = first & ~index{blockDim.x * tile.max_rows * tile.width - 1};
      const u32 size = append(totals, tile, static_cast<u32>(first - start), stage, ~u32{0});
      if (size != 0) __syncthreads();
      WAVESORT_NO_UNROLL
      for (unsigned i = opaque(threadIdx.x); i < size; i += blockDim.x) put(done + i, start + stage[i] - source.lead());
      done += size;
      return visit(tile, done);
    });
  }

 private:
  /// For each code of the tile that passes, appends `first` plus the code's distance from the thread's first code.
  /// Returns the number of codes that pass in the whole block. A barrier precedes the writes, so the caller needs none
  /// after reading the previous tile's list.
  template <class Totals, class Tile>
  WAVESORT_DEVICE u32 append(Totals& totals, const Tile& tile, u32 first, u32* list, u32 capacity) {
    const u32 below = tile.where([&](Code each) { return each - low < bound - low; });
    const u32 tied = end_tie != 0 ? tile.where([&](Code each) { return each == bound; }) : 0;

    // One scan serves both kinds: a word counts the codes below `bound` in its low half and the ties in its high half.
    u32 before[Tile::max_rows]{};
    u32 in_wave = 0;
    tile.for_vectors([&](unsigned row) {
      const u32 own = count_ones(Tile::of_row(below, row)) | count_ones(Tile::of_row(tied, row)) << 16;
      if (ballot(own != 0) == 0) return;
      const u32 inclusive = wave_inclusive_sum(own);
      before[row] = in_wave + inclusive - own;
      in_wave += shuffle(inclusive, wave_size - 1);
    });
    const auto waves = totals.across_waves(in_wave);

    const auto skipped = static_cast<u32>(lesser(first_tie, 0xffff));
    const auto taken = static_cast<u32>(lesser(end_tie, 0xffff));
    const auto count_passed = [&](u32 counts) {
      return (counts & 0xffff) + excess(lesser(counts >> 16, taken), skipped);
    };
    tile.for_vectors([&](unsigned row) {
      u32 counts = waves.before + before[row];
      WAVESORT_NO_UNROLL
      for (u32 bits = Tile::of_row(below | tied, row); bits != 0; bits &= bits - 1) {
        const unsigned column = count_trailing_zeros(bits);
        const u32 offset = count_passed(counts);
        counts += (Tile::of_row(tied, row) >> column & 1) != 0 ? 1U << 16 : 1U;
        if (count_passed(counts) != offset && offset < capacity)
          list[offset] = first + row * wave_size * Tile::width + column;
      }
    });
    first_tie = excess(first_tie, waves.total >> 16);
    end_tie = excess(end_tie, waves.total >> 16);
    return count_passed(waves.total);
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
