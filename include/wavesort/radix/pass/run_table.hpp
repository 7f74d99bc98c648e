// Where a pass's staged items go. They stand in runs of one digit, and each run goes to one place.
#pragma once

#include <wavesort/radix/plan/key_map.hpp>
#include <wavesort/radix/tile_io.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Belongs in shared memory. In each of `Rounds` rounds, each wave empties one *stretch* of the stage, which has up to
/// `Rows` rows of an item a lane. Stretches and positions are counted through all the rounds.
template <class Job, unsigned Threads, unsigned Rows, unsigned Rounds>
struct run_table {
  static constexpr unsigned waves = Threads / wave_size;
  static constexpr unsigned row_room = ceil_div(Rows, 4) * 4;
  static constexpr unsigned rows_at_once = rows_stored_together(Rows);

  /// A bit for each item that begins a run. It has the same size at either width of a wave.
  alignas(16) lane_mask begins[Rounds * waves * row_room];
  u32 runs_before[Rounds * Threads / min_wave_size + 1];  ///< each stretch
  union {
    i64 shift_of[radix + 1];  ///< for each run, counted from one: from a position in the tile to one in the range
    list_tree<Job> tree;      ///< until the keys are ranked
  };

  WAVESORT_DEVICE void clear() {
    WAVESORT_NO_UNROLL
    for (unsigned i = opaque(threadIdx.x); i < Rounds * waves * row_room; i += Threads) begins[i] = 0;
  }

  /// The stretches have `rows` rows.
  WAVESORT_DEVICE void mark(unsigned run, unsigned start, unsigned count, unsigned rows) {
    using atomic_mask = std::conditional_t<wave_size == 64, unsigned long long, unsigned>;
    const unsigned length = rows * wave_size;
    unsigned stretch = start / length;
    lane_mask& row = begins[stretch * row_room + (start - stretch * length) / wave_size];
    atomicOr(reinterpret_cast<atomic_mask*>(&row), atomic_mask{1} << start % wave_size);
    WAVESORT_NO_UNROLL
    for (++stretch; stretch * length <= start + count; ++stretch) runs_before[stretch] = run;
  }

  /// An item's run is found by counting the runs that begin at or before it.
  template <class Item, class Buffers>
  WAVESORT_DEVICE void empty_stage(const range_tile& tile, unsigned rows, unsigned round, const Item* stage,
                                   const Buffers& buffers, unsigned part) const {
    const unsigned thread = opaque(threadIdx.x);
    const unsigned lane = thread % wave_size;
    const unsigned stretch = round * waves + thread / wave_size;
    const unsigned first = stretch * rows * wave_size;
    const unsigned count = lesser(excess(tile.count, first), rows * wave_size);
    const lane_mask up_to_me = ~lane_mask{0} >> (wave_size - 1 - lane);
    unsigned runs = stretch == 0 || count == 0 ? 0 : runs_before[stretch];
    unsigned row = 0;
    const auto move_rows = [&]<unsigned Count>(std::integral_constant<unsigned, Count> /*rows*/) {
      const unsigned mine = first + row * wave_size + lane;
      const auto to = buffers.at(tile.target, tile.range.begin + mine);
      const lane_mask* const bits = begins + stretch * row_room + row;
      const Item* const from = stage + (mine - round * rows * Threads);
      unrolled<Count>([&](unsigned i) {
        to.set(shift_of[runs + count_lanes(bits[i] & up_to_me)] + i * wave_size, from[i * wave_size], part);
        runs += count_lanes(bits[i]);
      });
      row += Count;
    };
    WAVESORT_NO_UNROLL
    while ((row + rows_at_once) * wave_size <= count) move_rows(std::integral_constant<unsigned, rows_at_once>{});
    WAVESORT_NO_UNROLL
    while (row * wave_size + lane < count) move_rows(std::integral_constant<unsigned, 1>{});
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
