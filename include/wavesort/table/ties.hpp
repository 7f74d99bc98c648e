// The state of a table's sort between its rounds, and the work on each position. Rows that no round has told apart are
// *tied*, and stand together in a run.
#pragma once

#include <wavesort/table/row_order.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A position's mark says how its row compares with the one before.
inline constexpr u8 mark_differs = 1;  ///< or begins a group, or lies in none
inline constexpr u8 mark_ended = 2;    ///< the two strings have no more bytes to tell them apart

/// What a round has listed.
struct tie_counts {
  task_counters tasks;
  u64 runs;
  u64 rows;     ///< in all the runs; counted only for table/merge_ties_kernel.hpp, as is `longest`
  u64 longest;  ///< run
};

/// The arrays have an item for each position, or for each run that the round sorts.
template <class Row>
struct table_state {
  static constexpr Row no_run = ~Row{0};

  Row* rows;
  u8* marks;
  tie_counts* counts;
  u64* words;
  Row* begins;
  Row* ends;
  Row* run_of;  ///< written only in the rounds that need `depths` or a comparator
  u64* depths;  ///< how many leading bytes all a run's strings share
};

/// Each group begins as one run. `inside` is false for a first visit to all the positions, which segments need.
template <class Row>
struct begin_rows {
  Row* rows;
  u8* marks;
  bool inside;

  WAVESORT_DEVICE void operator()(const group_span& group, u64 place) const {
    if (inside) rows[group.in + place] = static_cast<Row>(group.in + place);
    marks[group.in + place] = place == 0 || !inside ? mark_differs : 0;
  }
};

/// `rows` may be the indices themselves.
template <class Row, class Indices>
struct write_indices {
  const Row* rows;
  mutable Indices indices;

  WAVESORT_DEVICE void operator()(const group_span& group, u64 place) const {
    const u64 position = group.in + place;
    indices[static_cast<std::ptrdiff_t>(position)] = static_cast<element_of<Indices>>(rows[position] - group.in);
  }
};

/// A position's mark and the next one's, as a `Source` of table/run_kernel.hpp reads them.
struct two_marks {
  u32 own;
  u32 next;

  static WAVESORT_DEVICE two_marks at(const u8* marks, u64 i, bool is_last) {
    return {marks[i], is_last ? mark_differs : marks[i + 1]};
  }

  /// Whether the position is in a run of two rows or more, where a mark with any of the bits `apart` is no tie.
  [[nodiscard]] WAVESORT_DEVICE bool are_in_run(u32 apart) const { return (own & apart) == 0 || (next & apart) == 0; }
};

/// Lists the runs of two rows or more.
template <class Row>
struct tied_runs {
  using item = two_marks;
  static constexpr bool hears_all = true;

  table_state<Row> state;
  u32 apart;
  bool numbers_positions;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool is_last) const { return item::at(state.marks, i, is_last); }
  [[nodiscard]] WAVESORT_DEVICE bool begins(item marks) const {
    return (marks.own & apart) != 0 && (marks.next & apart) == 0;
  }

  WAVESORT_DEVICE void write(u64 i, item marks, bool is_begin, u64 count) const {
    if (numbers_positions) state.run_of[i] = marks.are_in_run(apart) ? static_cast<Row>(count - 1) : state.no_run;
    if (is_begin) state.begins[count - 1] = static_cast<Row>(i);
    if (is_begin && numbers_positions) state.depths[count - 1] = ~u64{0};
    if ((marks.own & apart) == 0 && (marks.next & apart) != 0) state.ends[count - 1] = static_cast<Row>(i + 1);
  }

  WAVESORT_DEVICE void finish(u64 /*n*/, u64 count) const {
    tie_counts& counts = *state.counts;
    counts.tasks.tickets = counts.tasks.finished = counts.rows = counts.longest = 0;
    counts.runs = count;
  }
};

/// Writes all the runs, once every column has been sorted by.
template <class Writer>
struct equal_rows_found {
  using item = u32;
  static constexpr bool hears_all = false;

  const u8* marks;
  Writer runs;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool /*is_last*/) const { return marks[i]; }
  static WAVESORT_DEVICE bool begins(item mark) { return (mark & mark_differs) != 0; }
  WAVESORT_DEVICE void write(u64 i, item /*mark*/, bool /*is_begin*/, u64 count) const { runs.begin(count - 1, i); }
  WAVESORT_DEVICE void finish(u64 n, u64 count) const { runs.finish(n, count); }
};

/// Gives each tied row its word of numbers.
template <class Row>
struct pack_numbers {
  table_state<Row> state;
  word_bits word_of;

  WAVESORT_DEVICE void operator()(const group_span& all, u64 position) const {
    if (two_marks::at(state.marks, position, position + 1 == all.length).are_in_run(mark_differs))
      state.words[position] = word_of(state.rows[position]);
  }
};

/// The positions that a wave takes at a time. A wave follows one long pair of strings at once, so a few positions are
/// spread over all the waves.
WAVESORT_DEVICE unsigned positions_per_wave(u64 positions) {
  const unsigned waves = gridDim.x * (blockDim.x / wave_size);
  return positions >= u64{waves} * wave_size ? wave_size : larger(ceil_div(static_cast<u32>(positions), waves), 1);
}

/// Finds each run's depth. No string is read past what its run is known to share, or past its own end.
template <class Row>
struct find_depths_kernel {
  table_state<Row> state;
  array_extent positions;
  string_column strings;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = find_depths_shape;
    struct storage {};

    static WAVESORT_DEVICE void run(const find_depths_kernel& self, storage& /*shared*/) {
      const table_state<Row>& state = self.state;
      if (state.counts->runs == 0) return;
      const u64 n = self.positions.count();
      const unsigned each = positions_per_wave(n);
      const string_reader read(self.strings);
      constexpr unsigned waves = shape.threads / wave_size;
      WAVESORT_NO_UNROLL
      for (u64 first = (u64{blockIdx.x} * waves + wave_index()) * each; first < n;
           first += u64{gridDim.x} * waves * each) {
        const u64 position = first + lane_id();
        const bool follows = lane_id() < each && position < n && (state.marks[position] & mark_differs) == 0;
        const Row run = follows ? state.run_of[position] : state.no_run;
        const u64 known = run != state.no_run ? load_relaxed(state.depths + run) : 0;
        const byte_range own = known != 0 ? read[state.rows[position]] : byte_range{};
        const byte_range before = known != 0 ? read[state.rows[position - 1]] : byte_range{};
        const u64 shared = read.shared_length_in_wave(own, before, 0, known);
        if (shared < known && shared < load_relaxed(state.depths + run))
          atomicMin(reinterpret_cast<unsigned long long*>(state.depths + run), static_cast<unsigned long long>(shared));
      }
    }
  };
};

/// A string's word is seven bytes from its run's depth on, above how many bytes are left there, up to eight.
inline constexpr unsigned string_word_bits = 60;
inline constexpr u64 string_goes_on = 8;

template <class Row>
struct pack_bytes {
  table_state<Row> state;
  string_column strings;
  u64 flip;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 position) const {
    const Row run = state.run_of[position];
    if (run == state.no_run) return;
    const string_reader read(strings);
    const byte_range own = read[state.rows[position]];
    const u64 depth = state.depths[run];
    const u64 left = lesser(excess(own.length, depth), string_goes_on);
    state.words[position] = (read.word(own, depth) >> 8 << 4 | left) ^ flip;
  }
};

/// Marks what a sort of the words has told apart.
struct mark_words {
  u8* marks;
  const u64* words;
  u32 apart;
  u64 flip;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 position) const {
    if ((marks[position] & apart) != 0) return;
    const u64 word = words[position];
    marks[position] = word != words[position - 1]             ? mark_differs
                      : ((word ^ flip) & string_goes_on) == 0 ? mark_ended
                                                              : 0;
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
