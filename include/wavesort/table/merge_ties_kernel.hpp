// Finishes the runs of tied rows (see table/ties.hpp) that the rounds leave, by a merge sort with a comparator of rows.
// All its passes are in one launch.
//
// In each pass, a row finds its rank by a binary search of the sorted range that its own range is merged with. That
// makes more comparisons than merge path does. But all the lanes of a wave compare at the same time, so they can
// cooperate on long strings, and the kernel holds only one copy of the comparator.
#pragma once

#include <wavesort/table/ties.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Lists, in any order, the positions that lie in runs, so that the passes spend no time on the others. It also finds
/// the length of the longest run.
template <class Row>
struct list_tied_positions {
  table_state<Row> state;
  Row* tied;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 position) const {
    const Row run = state.run_of[position];
    if (run == state.no_run) return;
    tied[fetch_add(&state.counts->rows, 1)] = static_cast<Row>(position);
    if (position != state.begins[run]) return;
    const u64 length = state.ends[run] - position;
    if (length > load_relaxed(&state.counts->longest))
      atomicMax(reinterpret_cast<unsigned long long*>(&state.counts->longest), static_cast<unsigned long long>(length));
  }
};

template <class Row>
struct merge_ties_kernel {
  table_state<Row> state;
  column_range order;
  const Row* tied;
  Row* spare;
  bool has_depths;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = merge_ties_shape;
    using storage = task_queue::storage;

    /// The number of merge passes is even, so the rows end in the array where they began. One more phase then updates
    /// the tie flags.
    static WAVESORT_DEVICE void run(const merge_ties_kernel& self, storage& shared) {
      tie_counts& counts = *self.state.counts;
      const u64 count = counts.rows;
      if (count == 0) return;
      const unsigned passes = (bit_length(counts.longest - 1) + 1) / 2 * 2;
      const unsigned per_wave = positions_per_wave(count);
      constexpr unsigned waves = shape.threads / wave_size;
      const u64 tasks = ceil_div(count, waves * per_wave);
      task_queue queue(counts.tasks, shared);
      WAVESORT_NO_UNROLL
      for (unsigned pass = 0; pass <= passes; ++pass) {
        for (u64 task = queue.open(tasks); task < tasks; task = queue.next()) {
          const u64 i = (task * waves + wave_index()) * per_wave + lane_id();
          const bool is_listed = lane_id() < per_wave && i < count;
          merge_position(self, is_listed, self.tied[is_listed ? i : 0], pass, pass == passes);
        }
        queue.wait();
      }
    }

    /// A range of positions whose rows are sorted, and which is searched for the rank of another row.
    struct sorted_range {
      Row first;
      Row end;
      bool wins_ties;  ///< its rows come before a row that equals them
    };

    /// Moves the row at `position` to its position after this pass. With `sets_flags`, it instead compares the row with
    /// the one before. A whole wave calls together, and a lane without a position is not `is_listed`.
    static WAVESORT_DEVICE void merge_position(const merge_ties_kernel& self, bool is_listed, Row position,
                                               unsigned pass, bool sets_flags) {
      const table_state<Row>& state = self.state;
      Row* const rows = state.rows;
      Row* const spare = self.spare;
      const Row* const from = pass % 2 == 0 ? rows : spare;
      const Row run = state.run_of[position];
      const Row begin = state.begins[run];
      const u64 length = state.ends[run] - begin;
      const u64 own_start = u64{position - begin} >> pass << pass;
      const u64 other_start = own_start ^ u64 { 1 } << pass;
      const auto at = [&](u64 offset) { return static_cast<Row>(begin + lesser(offset, length)); };
      sorted_range searched{at(other_start), at(other_start + (u64{1} << pass)), other_start < own_start};
      if (sets_flags) searched = {position == begin ? position : position - 1, position, false};
      if (!is_listed) searched.end = searched.first;
      const Row target = at(lesser(own_start, other_start)) + (position - at(own_start));
      const Row row = from[position];
      const Row before = rows_before(self.order, from, searched, row, self.has_depths ? state.depths[run] : 0);
      if (sets_flags && before != 0) state.tie_flags[position] = flag_differs;
      if (!sets_flags && is_listed) (pass % 2 == 0 ? spare : rows)[target + before] = row;
    }

    /// Counts the rows of `searched` that come before `row`. The first probe is at the end nearest to `row`, so one
    /// comparison is enough if the two ranges are equal or already in order.
    static WAVESORT_DEVICE Row rows_before(const column_range& order, const Row* rows, sorted_range searched, Row row,
                                           u64 depth) {
      Row low = searched.first;
      Row high = searched.end;
      WAVESORT_NO_UNROLL
      for (Row probe = searched.wins_ties ? high - 1 : low; ballot(low < high) != 0; probe = low + (high - low) / 2) {
        const bool searching = low < high;
        const int sign = order.compare_in_wave(searching, searching ? rows[probe] : row, row, depth);
        const bool comes_first = sign < 0 || (sign == 0 && searched.wins_ties);
        if (searching && comes_first) low = probe + 1;
        if (searching && !comes_first) high = probe;
      }
      return low - searched.first;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
