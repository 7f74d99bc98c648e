// A block's stream compaction of the keys whose codes lie in a window. It keeps their order, which breaks ties.
#pragma once

#include <wavesort/select/key_source.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Passes the codes from `low` up to but not including `bound`. Of those that equal `bound`, counted from zero in the
/// order of their positions, it passes [`first_tie`, `end_tie`). All the threads call together.
template <class Code, class Count>
struct code_filter {
  Code low;
  Code bound;
  Count first_tie;
  Count end_tie;

  /// Writes the positions that pass to `list`, and returns how many. If that is over `capacity`, it stops early. It
  /// shows each tile to `visit`. A barrier must come before the list is read.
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

  /// Calls `put(number, position)` for each key that passes, numbered from zero. `stage` has room for as many as can
  /// pass in one tile. It shows each tile to `visit`, and goes on for as long as that returns true.
  template <class Totals, class Source, class Put, class Visit>
  WAVESORT_DEVICE void for_each(Totals& totals, const Source& source, u32* stage, Put put, Visit visit) {
    using index = typename Source::index;
    index done = 0;
    for_tiles(source, [&](index first, const auto& tile) {
      // A tile begins at a multiple of its full size, so 32 bits hold the rest of an index.
      const index start = first & ~index{blockDim.x * tile.most_rows * tile.width - 1};
      const u32 size = append(totals, tile, static_cast<u32>(first - start), stage, ~u32{0});
      if (size != 0) __syncthreads();
      WAVESORT_NO_UNROLL
      for (unsigned i = opaque(threadIdx.x); i < size; i += blockDim.x) put(done + i, start + stage[i] - source.lead());
      done += size;
      return visit(tile, done);
    });
  }

 private:
  /// Appends `first` plus its distance from the thread's first code, for each code of the tile that passes. Returns how
  /// many do. The list is written only after a barrier.
  template <class Totals, class Tile>
  WAVESORT_DEVICE u32 append(Totals& totals, const Tile& tile, u32 first, u32* list, u32 capacity) {
    const u32 sure = tile.where([&](Code each) { return each - low < bound - low; });
    const u32 tied = end_tie != 0 ? tile.where([&](Code each) { return each == bound; }) : 0;

    // One word counts the sure codes in its low half and the ties in its high half.
    u32 before[Tile::most_rows]{};
    u32 in_wave = 0;
    tile.for_vectors([&](unsigned row) {
      const u32 own = count_ones(Tile::of_row(sure, row)) | count_ones(Tile::of_row(tied, row)) << 16;
      if (ballot(own != 0) == 0) return;
      const u32 through = wave_inclusive_sum(own);
      before[row] = in_wave + through - own;
      in_wave += shuffle(through, wave_size - 1);
    });
    const auto waves = totals.across_waves(in_wave);

    const auto skipped = static_cast<u32>(lesser(first_tie, 0xffff));
    const auto taken = static_cast<u32>(lesser(end_tie, 0xffff));
    const auto passed = [&](u32 counts) { return (counts & 0xffff) + excess(lesser(counts >> 16, taken), skipped); };
    tile.for_vectors([&](unsigned row) {
      u32 counts = waves.before + before[row];
      WAVESORT_NO_UNROLL
      for (u32 bits = Tile::of_row(sure | tied, row); bits != 0; bits &= bits - 1) {
        const unsigned column = count_trailing_zeros(bits);
        const u32 place = passed(counts);
        counts += (Tile::of_row(tied, row) >> column & 1) != 0 ? 1U << 16 : 1U;
        if (passed(counts) != place && place < capacity) list[place] = first + row * wave_size * Tile::width + column;
      }
    });
    first_tie = excess(first_tie, waves.total >> 16);
    end_tie = excess(end_tie, waves.total >> 16);
    return passed(waves.total);
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
