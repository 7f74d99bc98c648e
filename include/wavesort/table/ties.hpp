// The state of a table's sort between its rounds, and the work on each position. Rows that no round has told apart are
// *tied*, and stand together in a run.
#pragma once

#include <wavesort/engine/each_place.hpp>
#include <wavesort/table/column.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The arrays have an item for each position, or for each run that the round sorts.
template <class Row>
struct table_state {
  static constexpr u8 differs = 1;  ///< from the position before, or lies in no group
  static constexpr u8 ended = 2;    ///< the string has no more bytes to tell it from its ties
  static constexpr Row no_run = ~Row{0};

  Row* rows;
  u64* words;
  u8* marks;
  Row* run_of;
  Row* begins;
  Row* ends;
  u64* depths;  ///< how many leading bytes all a run's strings share
  u64* runs;
};

/// Each group begins as one run. `inside` is false for a first visit to all the positions, which segments need.
template <class Row>
struct begin_rows {
  table_state<Row> state;
  bool inside;

  WAVESORT_DEVICE void operator()(const group_span& group, u64 place) const {
    state.rows[group.in + place] = static_cast<Row>(group.in + place);
    state.marks[group.in + place] = place == 0 || !inside ? state.differs : 0;
  }
};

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
};

/// Lists the runs of two rows or more, but for those with a `skipped` mark.
template <class Row>
struct tied_runs {
  using item = two_marks;
  static constexpr bool hears_all = true;

  table_state<Row> state;
  u32 skipped;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool is_last) const {
    return {state.marks[i], is_last ? state.differs : state.marks[i + 1]};
  }
  [[nodiscard]] WAVESORT_DEVICE bool is_listed(item marks) const {
    return (marks.own & marks.next & state.differs) == 0 && (marks.own & skipped) == 0;
  }
  [[nodiscard]] WAVESORT_DEVICE bool begins(item marks) const {
    return is_listed(marks) && (marks.own & state.differs) != 0;
  }

  WAVESORT_DEVICE void write(u64 i, item marks, bool is_begin, u64 count) const {
    state.run_of[i] = is_listed(marks) ? static_cast<Row>(count - 1) : state.no_run;
    if (is_begin) state.begins[count - 1] = static_cast<Row>(i);
    if (is_begin && state.depths != nullptr) state.depths[count - 1] = ~u64{0};
    if (is_listed(marks) && (marks.next & state.differs) != 0) state.ends[count - 1] = static_cast<Row>(i + 1);
  }

  WAVESORT_DEVICE void finish(u64 /*n*/, u64 count) const { *state.runs = count; }
};

/// Writes all the runs, once every column has been sorted by.
template <class Writer>
struct equal_rows_found {
  using item = u32;
  static constexpr bool hears_all = false;

  const u8* marks;
  Writer runs;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool /*is_last*/) const { return marks[i]; }
  static WAVESORT_DEVICE bool begins(item mark) { return (mark & table_state<u64>::differs) != 0; }
  WAVESORT_DEVICE void write(u64 i, item /*mark*/, bool /*is_begin*/, u64 count) const { runs.begin(count - 1, i); }
  WAVESORT_DEVICE void finish(u64 n, u64 count) const { runs.finish(n, count); }
};

/// Calls `step(state, position, run)` at each position of a listed run.
template <class Row, class Step>
struct in_runs {
  table_state<Row> state;
  Step step;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 position) const {
    const Row run = state.run_of[position];
    if (run != state.no_run) step(state, position, run);
  }
};

/// Shifts some bits of a column into the words from below: its flag for null, and then part of its code.
struct pack_bits {
  number_column numbers;
  validity valid;
  unsigned flag_bits;  ///< one or none
  bool nulls_first;
  bool low_half;
  unsigned dropped;  ///< the code's low bits, which the next word takes
  unsigned width;
  bool is_first;

  WAVESORT_DEVICE void operator()(const auto& state, u64 position, u64 /*run*/) const {
    const u64 row = state.rows[position];
    const bool has_value = valid.has(row);
    u64 word = is_first ? 0 : state.words[position];
    if (flag_bits != 0) word = word << 1 | (has_value == nulls_first ? 1 : 0);
    if (width != 0)
      word = word << (width - 1) << 1 | (has_value ? numbers.code(row, low_half) >> dropped & low_bits<u64>(width) : 0);
    state.words[position] = word;
  }
};

/// Finds each run's depth. No string is read past what its run is known to share, or past its own end.
struct find_depths {
  string_column strings;

  WAVESORT_DEVICE void operator()(const auto& state, u64 position, u64 run) const {
    u64* const depth = state.depths + run;
    const u64 known = load_relaxed(depth);
    if (known == 0 || (state.marks[position] & state.differs) != 0) return;
    const string_column::reader read(strings);
    const u64 shared = read.shared_length(read[state.rows[position]], read[state.rows[position - 1]], known);
    if (shared < known && shared < load_relaxed(depth)) {
      atomicMin(reinterpret_cast<unsigned long long*>(depth), static_cast<unsigned long long>(shared));
    }
  }
};

/// A string's word is seven bytes from its run's depth on, above how many bytes are left there, up to eight.
struct pack_bytes {
  static constexpr unsigned bits = 60;
  static constexpr u64 goes_on = 8;

  string_column strings;
  u64 flip;

  WAVESORT_DEVICE void operator()(const auto& state, u64 position, u64 run) const {
    const string_column::reader read(strings);
    const byte_range own = read[state.rows[position]];
    const u64 depth = state.depths[run];
    state.words[position] = (read.word(own, depth) >> 8 << 4 | lesser(excess(own.length, depth), goes_on)) ^ flip;
  }
};

/// Marks what a sort of the words has told apart.
struct mark_words {
  u64 flip;

  WAVESORT_DEVICE void operator()(const auto& state, u64 position, u64 /*run*/) const {
    const u64 word = state.words[position];
    const bool differs = (state.marks[position] & state.differs) != 0 || word != state.words[position - 1];
    state.marks[position] =
        static_cast<u8>((differs ? state.differs : 0) | (((word ^ flip) & pack_bytes::goes_on) == 0 ? state.ended : 0));
  }
};

/// The comparator for the strings that the rounds leave tied.
struct string_order {
  string_column strings;
  bool descending;

  WAVESORT_DEVICE bool operator()(u64 a, u64 b) const {
    const string_column::reader read(strings);
    return read.precedes(read[descending ? b : a], read[descending ? a : b]);
  }
};

/// Marks what a sort by that has told apart.
struct mark_strings {
  string_order less;

  WAVESORT_DEVICE void operator()(const auto& state, u64 position, u64 /*run*/) const {
    if ((state.marks[position] & state.differs) == 0 && less(state.rows[position - 1], state.rows[position]))
      state.marks[position] = state.differs;
  }
};

struct check_offsets {
  string_column strings;
  u64 column;
  fault_reporter faults;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 row) const {
    const i64 begin = strings.offsets[static_cast<std::ptrdiff_t>(row)];
    const i64 end = strings.offsets[static_cast<std::ptrdiff_t>(row + 1)];
    const bool backwards = end < begin || (row == 0 && begin < 0);
    if (!backwards && (begin < 0 || end == begin || strings.bytes != nullptr)) return;
    faults.report(backwards ? fault{fault::string_backwards, row, lesser(begin, end), column}
                            : fault{fault::string_without_bytes, row, end - begin, column});
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
