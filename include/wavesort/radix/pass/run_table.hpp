// Finds the run to which each staged item of a pass belongs. A *run* is the items of a tile that have the same digit,
// which are written to consecutive positions. Looking the run up in a bitmap is cheaper than computing the digit again,
// which may take a search among splitters.
#pragma once

#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Belongs in shared memory. In each of `Rounds` rounds, each wave has one consecutive *part* of the staged tile, of up
/// to `Rows` rows with one item per lane. Parts and positions are numbered through all the rounds. Runs are numbered
/// from one.
template <unsigned Threads, unsigned Rows, unsigned Rounds = 1>
class run_table {
  static constexpr unsigned padded_rows = ceil_div(Rows, 4) * 4;
  static constexpr unsigned masks = Rounds * Threads / wave_size * padded_rows;

 public:
  /// The block's first `Threads` threads call together.
  WAVESORT_DEVICE void clear() {
    WAVESORT_NO_UNROLL
    for (unsigned i = opaque(threadIdx.x); i < masks; i += Threads) begins_[i] = 0;
  }

  /// Records that `run` covers `count` items from position `start`. Each part has `rows` rows.
  WAVESORT_DEVICE void add_run(unsigned run, unsigned start, unsigned count, unsigned rows) {
    using atomic_mask = std::conditional_t<wave_size == 64, unsigned long long, unsigned>;
    const unsigned length = rows * wave_size;
    unsigned part = start / length;
    lane_mask& row = begins_[part * padded_rows + (start - part * length) / wave_size];
    atomicOr(reinterpret_cast<atomic_mask*>(&row), atomic_mask{1} << start % wave_size);
    WAVESORT_NO_UNROLL
    for (++part; part * length <= start + count; ++part) runs_before_[part] = run;
  }

  /// Walks down the rows of one part, which must begin within the tile.
  class cursor {
   public:
    WAVESORT_DEVICE cursor(const run_table& table, unsigned part, unsigned lane)
        : row_(table.begins_ + part * padded_rows),
          up_to_me_(~lane_mask{0} >> (wave_size - 1 - lane)),
          runs_(part == 0 ? 0 : table.runs_before_[part]),
          my_row_(lanes_hold_rows ? row_[lesser(lane, Rows - 1)] : 0) {}

    /// The run of this lane's item in the next row: the number of runs that begin at or before it.
    WAVESORT_DEVICE unsigned next() { return advance_row(*row_); }

    /// The same, where the whole wave calls together.
    WAVESORT_DEVICE unsigned next_together() {
      if constexpr (lanes_hold_rows) {
        return advance_row(u64{read_lane(static_cast<u32>(my_row_ >> 32), rows_passed_)} << 32 |
                           read_lane(static_cast<u32>(my_row_), rows_passed_));
      } else {
        return next();
      }
    }

   private:
    /// When 64 lanes read one mask from LDS, that takes as long as a row of 8-byte items. So lane i holds the mask of
    /// row i.
    static constexpr bool lanes_hold_rows = wave_size == 64 && Rows <= wave_size;

    WAVESORT_DEVICE unsigned advance_row(lane_mask begins) {
      ++row_;
      ++rows_passed_;
      const unsigned run = runs_ + count_lanes(begins & up_to_me_);
      runs_ += count_lanes(begins);
      return run;
    }

    const lane_mask* row_;
    lane_mask up_to_me_;
    unsigned runs_;
    u64 my_row_;
    unsigned rows_passed_ = 0;
  };

 private:
  /// A bit for each item that begins a run. It has the same size at either width of a wave.
  alignas(16) lane_mask begins_[masks];
  u32 runs_before_[Rounds * Threads / min_wave_size + 1];  ///< how many runs begin before each part
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
