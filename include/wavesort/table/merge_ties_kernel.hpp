// Finishes the runs that the rounds leave tied, by a merge sort with a comparator of rows, in one launch.
//
// In each pass a row finds its place by a binary search of the stretch that its own merges with. That compares more
// than a merge path does, but all of a wave's lanes compare at the same time, so they can help each other through long
// strings, and the kernel holds only one copy of the comparator.
#pragma once

#include <wavesort/table/ties.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Lists the positions in runs, in any order, so that the passes take time only for those.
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

    /// The passes are even in number, so the rows end where they began. One more phase then marks them.
    static WAVESORT_DEVICE void run(const merge_ties_kernel& self, storage& shared) {
      tie_counts& counts = *self.state.counts;
      const u64 count = counts.rows;
      if (count == 0) return;
      const unsigned passes = (bit_length(counts.longest - 1) + 1) / 2 * 2;
      const unsigned each = positions_per_wave(count);
      constexpr unsigned waves = shape.threads / wave_size;
      const u64 tasks = ceil_div(count, waves * each);
      task_queue queue(counts.tasks, shared);
      WAVESORT_NO_UNROLL
      for (unsigned pass = 0; pass <= passes; ++pass) {
        for (u64 task = queue.open(tasks); task < tasks; task = queue.next()) {
          const u64 i = (task * waves + wave_index()) * each + lane_id();
          const bool is_listed = lane_id() < each && i < count;
          take(self, is_listed, self.tied[is_listed ? i : 0], pass, pass == passes);
        }
        queue.wait();
      }
    }

    /// Positions whose rows are in order, among which another row seeks its place.
    struct stretch {
      Row first;
      Row end;
      bool wins_ties;
    };

    static WAVESORT_DEVICE void take(const merge_ties_kernel& self, bool is_listed, Row position, unsigned pass,
                                     bool marks) {
      const table_state<Row>& state = self.state;
      Row* const home = state.rows;
      Row* const away = self.spare;
      const Row* const from = pass % 2 == 0 ? home : away;
      const Row run = state.run_of[position];
      const Row begin = state.begins[run];
      const u64 length = state.ends[run] - begin;
      const u64 own = u64{position - begin} >> pass << pass;
      const u64 other = own ^ u64 { 1 } << pass;
      const auto at = [&](u64 offset) { return static_cast<Row>(begin + lesser(offset, length)); };
      stretch sought{at(other), at(other + (u64{1} << pass)), other < own};
      if (marks) sought = {position == begin ? position : position - 1, position, false};
      if (!is_listed) sought.end = sought.first;
      const Row target = at(lesser(own, other)) + (position - at(own));
      const Row row = from[position];
      const Row before = rows_before(self.order, from, sought, row, self.has_depths ? state.depths[run] : 0);
      if (marks && before != 0) state.marks[position] = mark_differs;
      if (!marks && is_listed) (pass % 2 == 0 ? away : home)[target + before] = row;
    }

    /// The first probe is of the nearer end, which is all that stretches take if they are equal or already in order.
    static WAVESORT_DEVICE Row rows_before(const column_range& order, const Row* rows, stretch sought, Row row,
                                           u64 depth) {
      Row low = sought.first;
      Row high = sought.end;
      WAVESORT_NO_UNROLL
      for (Row probe = sought.wins_ties ? high - 1 : low; ballot(low < high) != 0; probe = low + (high - low) / 2) {
        const bool open = low < high;
        const int sign = order.compare_in_wave(open, open ? rows[probe] : row, row, depth);
        const bool comes_first = sign < 0 || (sign == 0 && sought.wins_ties);
        if (open && comes_first) low = probe + 1;
        if (open && !comes_first) high = probe;
      }
      return low - sought.first;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
