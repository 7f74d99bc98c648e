// The state that table/table_sort.hpp keeps between its rounds, and the kernels that update it.
//
// Rows that no round has distinguished yet are *tied*. They lie at consecutive positions, which form a *run*. Each
// position has a byte of *tie flags*, which says how its row compares with the row before, and so where runs begin. A
// *word* is the 64-bit key by which a round sorts; see table/row_order.hpp.
#pragma once

#include <wavesort/table/row_order.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The tie flags. `flag_differs` is also set at the start of a group, and at a position that lies in no group.
///
/// `flag_ended` says that the two strings are equal to their ends, so this column's later rounds can skip them. It has
/// a meaning only after the first round of a column of strings, and until that column is done.
inline constexpr u8 flag_differs = 1;
inline constexpr u8 flag_ended = 2;

/// The totals of the runs that a round has listed.
struct tie_counts {
  task_counters tasks;
  u64 runs;
  u64 rows;     ///< in all the runs; counted only for table/merge_ties_kernel.hpp, as is `longest`
  u64 longest;  ///< the length of the longest run
};

/// `begins`, `ends` and `depths` have an entry for each listed run. The other arrays have one for each position.
template <class Row>
struct table_state {
  static constexpr Row no_run = ~Row{0};

  Row* rows;
  u8* tie_flags;
  tie_counts* counts;
  u64* words;
  Row* begins;
  Row* ends;
  Row* run_of;  ///< written only in the rounds that need `depths` or a comparator
  u64* depths;  ///< the length of the common prefix of all the strings of a run
};

/// Makes each group one run, with its rows in their original order. Segments need not cover every position, so a first
/// visit to all the positions, with `inside` false, flags each as tied to no other.
template <class Row>
struct init_rows {
  Row* rows;
  u8* tie_flags;
  bool inside;

  WAVESORT_DEVICE void operator()(const group_span& group, u64 index) const {
    if (inside) rows[group.in + index] = static_cast<Row>(group.in + index);
    tie_flags[group.in + index] = index == 0 || !inside ? flag_differs : 0;
  }
};

/// Writes the sorted row numbers, counted from the start of their group. `rows` may be the same array as `indices`.
template <class Row, class Indices>
struct write_indices {
  const Row* rows;
  mutable Indices indices;

  WAVESORT_DEVICE void operator()(const group_span& group, u64 index) const {
    const u64 position = group.in + index;
    indices[static_cast<std::ptrdiff_t>(position)] = static_cast<element_of<Indices>>(rows[position] - group.in);
  }
};

/// The tie flags of a position and of the next one. It is the `item` of `tied_runs`.
struct flag_pair {
  u32 own;
  u32 next;

  static WAVESORT_DEVICE flag_pair at(const u8* tie_flags, u64 i, bool is_last) {
    return {tie_flags[i], is_last ? flag_differs : tie_flags[i + 1]};
  }

  /// Whether the position is in a run of two rows or more. A flag that has any of the `boundary_bits` begins a new run.
  [[nodiscard]] WAVESORT_DEVICE bool is_in_run(u32 boundary_bits) const {
    return (own & boundary_bits) == 0 || (next & boundary_bits) == 0;
  }
};

/// A `Source` for table/run_kernel.hpp that lists the runs of two rows or more.
template <class Row>
struct tied_runs {
  using item = flag_pair;
  static constexpr bool writes_every_position = true;

  table_state<Row> state;
  u32 boundary_bits;
  bool writes_run_of;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool is_last) const { return item::at(state.tie_flags, i, is_last); }
  [[nodiscard]] WAVESORT_DEVICE bool begins(item flags) const {
    return (flags.own & boundary_bits) != 0 && (flags.next & boundary_bits) == 0;
  }

  WAVESORT_DEVICE void write(u64 i, item flags, bool is_begin, u64 count) const {
    if (writes_run_of) state.run_of[i] = flags.is_in_run(boundary_bits) ? static_cast<Row>(count - 1) : state.no_run;
    if (is_begin) state.begins[count - 1] = static_cast<Row>(i);
    if (is_begin && writes_run_of) state.depths[count - 1] = ~u64{0};
    if ((flags.own & boundary_bits) == 0 && (flags.next & boundary_bits) != 0)
      state.ends[count - 1] = static_cast<Row>(i + 1);
  }

  WAVESORT_DEVICE void finish(u64 /*n*/, u64 count) const {
    tie_counts& counts = *state.counts;
    counts.tasks.tickets = counts.tasks.finished = counts.rows = counts.longest = 0;
    counts.runs = count;
  }
};

/// A `Source` for table/run_kernel.hpp that writes every run of equal rows, once the sort is complete.
template <class Writer>
struct equal_row_runs {
  using item = u32;
  static constexpr bool writes_every_position = false;

  const u8* tie_flags;
  Writer runs;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool /*is_last*/) const { return tie_flags[i]; }
  static WAVESORT_DEVICE bool begins(item flags) { return (flags & flag_differs) != 0; }
  WAVESORT_DEVICE void write(u64 i, item /*flags*/, bool /*is_begin*/, u64 count) const { runs.begin(count - 1, i); }
  WAVESORT_DEVICE void finish(u64 n, u64 count) const { runs.finish(n, count); }
};

/// Packs the word of each tied row from columns of numbers.
template <class Row>
struct pack_numbers {
  table_state<Row> state;
  word_packer word_of;

  WAVESORT_DEVICE void operator()(const group_span& all, u64 position) const {
    if (flag_pair::at(state.tie_flags, position, position + 1 == all.length).is_in_run(flag_differs))
      state.words[position] = word_of(state.rows[position]);
  }
};

/// How many positions a wave takes at a time. A wave compares only one pair of long strings at once, so when positions
/// are few they are spread over all the waves.
WAVESORT_DEVICE unsigned positions_per_wave(u64 positions) {
  const unsigned waves = gridDim.x * (blockDim.x / wave_size);
  return positions >= u64{waves} * wave_size ? wave_size : larger(ceil_div(static_cast<u32>(positions), waves), 1);
}

/// Finds each run's depth, as the shortest common prefix of two neighbouring strings. No comparison goes past the
/// lowest depth that has been found for its run so far, or past the end of a string.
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
      const unsigned per_wave = positions_per_wave(n);
      const string_reader read(self.strings);
      const unsigned waves = gridDim.x * (shape.threads / wave_size);
      const unsigned wave = blockIdx.x * (shape.threads / wave_size) + wave_index();
      // If waves are left over, several share each pair of strings, and each compares one slice of them.
      const unsigned slices = n < waves ? waves / static_cast<u32>(n) : 1;
      WAVESORT_NO_UNROLL
      for (u64 first = u64{wave / slices} * per_wave; first < n; first += u64{waves} * per_wave) {
        const u64 position = first + lane_id();
        const bool has_predecessor =
            lane_id() < per_wave && position < n && (state.tie_flags[position] & flag_differs) == 0;
        const Row run = has_predecessor ? state.run_of[position] : state.no_run;
        const u64 depth_so_far = run != state.no_run ? load_relaxed(state.depths + run) : 0;
        const byte_range own = depth_so_far != 0 ? read[state.rows[position]] : byte_range{};
        const byte_range before = depth_so_far != 0 ? read[state.rows[position - 1]] : byte_range{};
        const byte_range slice = slice_of(lesser(own.length, before.length), wave % slices, slices);
        const u64 end = lesser(slice.begin + slice.length, depth_so_far);
        const u64 prefix = read.common_prefix_in_wave(own, before, lesser(slice.begin, end), end);
        if (slice.begin <= prefix && prefix < end && prefix < load_relaxed(state.depths + run))
          atomicMin(reinterpret_cast<unsigned long long*>(state.depths + run), static_cast<unsigned long long>(prefix));
      }
    }

    /// The slices of `length` bytes also cover the position just past them, where the shorter string has ended.
    static WAVESORT_DEVICE byte_range slice_of(u64 length, unsigned slice, unsigned slices) {
      const u64 slice_length = larger((length >> (bit_length(slices) - 1)) + 1, longest_lane_prefix);
      return {slice * slice_length, slice_length};
    }
  };
};

/// A string's word holds its seven bytes from the run's depth on. The low four bits hold the number of bytes that the
/// string has from that depth on, capped at eight, which means that the string continues after this word.
inline constexpr unsigned string_word_bits = 60;
inline constexpr u64 string_continues = 8;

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
    const u64 left = lesser(excess(own.length, depth), string_continues);
    state.words[position] = (read.word(own, depth) >> 8 << 4 | left) ^ flip;
  }
};

/// Updates the tie flags after a round has sorted the words.
struct update_tie_flags {
  u8* tie_flags;
  const u64* words;
  u32 boundary_bits;
  u64 flip;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 position) const {
    if ((tie_flags[position] & boundary_bits) != 0) return;
    const u64 word = words[position];
    tie_flags[position] = word != words[position - 1]               ? flag_differs
                          : ((word ^ flip) & string_continues) == 0 ? flag_ended
                                                                    : 0;
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
