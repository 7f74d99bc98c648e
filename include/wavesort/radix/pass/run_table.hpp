// Which run each staged item of a pass is in. A run is the items that have one digit, and they go to one place. Finding
// it from a bitmap is cheaper than working out the digit again, which may take a search.
#pragma once

#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Belongs in shared memory. In each of `Rounds` rounds, each wave has one *stretch* of the stage, of up to `Rows`
/// rows of an item a lane. Stretches and positions are counted through all the rounds. Runs are numbered from one.
template <unsigned Threads, unsigned Rows, unsigned Rounds = 1>
class run_table {
  static constexpr unsigned row_room = ceil_div(Rows, 4) * 4;
  static constexpr unsigned masks = Rounds * Threads / wave_size * row_room;

 public:
  /// The block's first `Threads` threads call together.
  WAVESORT_DEVICE void clear() {
    WAVESORT_NO_UNROLL
    for (unsigned i = opaque(threadIdx.x); i < masks; i += Threads) begins_[i] = 0;
  }

  /// The stretches have `rows` rows.
  WAVESORT_DEVICE void mark(unsigned run, unsigned start, unsigned count, unsigned rows) {
    using atomic_mask = std::conditional_t<wave_size == 64, unsigned long long, unsigned>;
    const unsigned length = rows * wave_size;
    unsigned stretch = start / length;
    lane_mask& row = begins_[stretch * row_room + (start - stretch * length) / wave_size];
    atomicOr(reinterpret_cast<atomic_mask*>(&row), atomic_mask{1} << start % wave_size);
    WAVESORT_NO_UNROLL
    for (++stretch; stretch * length <= start + count; ++stretch) runs_before_[stretch] = run;
  }

  /// Walks down the rows of one stretch, which must begin within the tile.
  class cursor {
   public:
    WAVESORT_DEVICE cursor(const run_table& table, unsigned stretch, unsigned lane)
        : row_(table.begins_ + stretch * row_room),
          up_to_me_(~lane_mask{0} >> (wave_size - 1 - lane)),
          runs_(stretch == 0 ? 0 : table.runs_before_[stretch]),
          my_row_(lanes_hold_rows ? row_[lesser(lane, Rows - 1)] : 0) {}

    /// The run of this lane's item in the next row: the number of runs that begin at or before it.
    WAVESORT_DEVICE unsigned next() { return pass_row(*row_); }

    /// The same, where the whole wave calls together.
    WAVESORT_DEVICE unsigned next_together() {
      if constexpr (lanes_hold_rows) {
        return pass_row(u64{read_lane(static_cast<u32>(my_row_ >> 32), rows_passed_)} << 32 |
                        read_lane(static_cast<u32>(my_row_), rows_passed_));
      } else {
        return next();
      }
    }

   private:
    /// For 64 lanes to read one mask takes LDS as long as a row of 8-byte items. So lane i keeps the mask of row i.
    static constexpr bool lanes_hold_rows = wave_size == 64 && Rows <= wave_size;

    WAVESORT_DEVICE unsigned pass_row(lane_mask begins) {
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
  u32 runs_before_[Rounds * Threads / min_wave_size + 1];  ///< each stretch
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
