// Sorts the rows of a table lexicographically, most significant column first, in rounds of segmented radix sorts. See
// table/ties.hpp for tied rows, their runs and the tie flags.
//
// A round lists the runs of tied rows, packs a word for each of their rows, sorts each run by those words, and sets the
// flags where the words differ. The host cannot know when no ties are left, so it launches a limited number of rounds.
// A merge sort with a comparator of rows finishes the rest.
#pragma once

#include <wavesort/radix/operation.hpp>
#include <wavesort/table/merge_ties_kernel.hpp>
#include <wavesort/table/run_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The plan, whose constructor takes its scratch. `Row` is an unsigned type that can hold the number of rows.
///
/// The caller initializes `rows` and `tie_flags` at all the `positions`. The row numbers must increase within each run.
template <class Config, class Row>
class table_sort {
  using runs = listed_groups<const Row*, const Row*>;
  using word_job = decltype(make_job<Config>(keys_of<u64*, u64*>({}, {}), values_of<Row*, Row*>({}, {}),
                                             make_key_order<u64>({}), false));

 public:
  table_sort(scratch_layout& layout, Row* rows, u8* tie_flags, array_extent positions)
      : state_{rows, tie_flags, layout.take<tie_counts>(1), nullptr, nullptr, nullptr, nullptr, nullptr},
        numbering_(layout, positions),
        all_(positions.capacity, "n", positions.on_device),
        job_(take_arrays(layout)),
        word_sort_(layout, listed_runs(), settings_of<Config>) {}

  template <class Visitor>
  void for_positions(launcher& gpu, const char* stage, const Visitor& visit) const {
    detail::for_each_position(gpu, stage, all_, all_.length, visit);
  }

  /// The tie flags are brought up to date at the end only if `wants_flags` is set.
  template <class Columns>
  void run(launcher& gpu, const Columns& columns, bool wants_flags) {
    if (all_.items() < 2) return;
    const unsigned max_sort_keys = max_table_stages(all_.items());
    std::size_t next = 0;
    for (; next < columns.size() && sort_keys_done_ < max_sort_keys; ++next) {
      const column_range column = columns.on_device(next, next + 1);
      add_bits(gpu, column.first, columns[next].packed_bits());
      if (columns[next].has_strings()) sort_strings(gpu, column, columns[next]);
    }
    if (next == columns.size()) {
      sort_numbers(gpu);
    } else {
      column_range rest = columns.on_device(next, columns.size());
      if (pending_word_.width != 0) rest.first = pending_word_.column;
      const bool has_depths = pending_word_.width == 0 && columns[next].has_strings();
      list_ties(gpu, flag_differs, true);
      if (has_depths) find_depths(gpu, columns[next].strings(rest.rows));
      merge_ties(gpu, rest, has_depths);
    }
    if (wants_flags) update_flags(gpu);
  }

 private:
  /// Most of the arrays overlay others. A round's list of runs is last read when its sort classifies the runs, which is
  /// before that sort touches its spare arrays. The comparator's arrays overlay the words, which it does not need.
  word_job take_arrays(scratch_layout& layout) {
    const u64 n = all_.items();
    scratch_layout for_merging = layout;
    tied_ = for_merging.take<Row>(2 * n);
    state_.words = layout.take<u64>(n);
    layout.overlay(for_merging);

    scratch_layout for_listing = layout;
    state_.begins = for_listing.take<Row>(n / 2);
    state_.ends = for_listing.take<Row>(n / 2);
    state_.run_of = for_listing.take<Row>(n);
    state_.depths = for_listing.take<u64>(n / 2);
    word_job job = make_job<Config>(keys_of(state_.words, state_.words), values_of(state_.rows, state_.rows),
                                    make_key_order<u64>({}), false);
    take_spare(layout, job.keys, job.values, n);
    layout.overlay(for_listing);
    return job;
  }

  [[nodiscard]] runs listed_runs() const {
    const u64* const count = state_.counts == nullptr ? nullptr : &state_.counts->runs;
    return {all_.items(), {all_.items() / 2, integer_array(count)}, {"begins", state_.begins}, {"ends", state_.ends}};
  }

  /// Appends a column's bits to the pending word, and sorts by that word each time it is full.
  void add_bits(launcher& gpu, const column_data* column, unsigned bits) {
    for (unsigned used = 0; used < bits;) {
      if (pending_word_.width == 0) pending_word_ = {column, used, 0};
      const unsigned taken = lesser(bits - used, 64 - pending_word_.width);
      used += taken;
      pending_word_.width += taken;
      if (pending_word_.width == 64) sort_numbers(gpu);
    }
  }

  /// One round that sorts by the pending word, if that has any bits.
  void sort_numbers(launcher& gpu) {
    if (pending_word_.width == 0) return;
    list_ties(gpu, flag_differs, false);
    for_positions(gpu, "pack", pack_numbers<Row>{state_, pending_word_});
    sort_words(gpu, std::exchange(pending_word_.width, 0), flag_differs, 0);
    ++sort_keys_done_;
  }

  /// Sorts by a column of strings. Each round skips the common prefix of a run's strings, however long it is. The
  /// comparator finishes what a few rounds leave, so the number of launches does not depend on the strings' lengths.
  void sort_strings(launcher& gpu, const column_range& column, const column_data& data) {
    // The pending word counts as a sort key of its own only if it holds more than this column's null flag.
    const unsigned done_after = sort_keys_done_ + (pending_word_.width > data.packed_bits() ? 2 : 1);
    sort_numbers(gpu);
    const string_column strings = data.strings(column.rows);
    const u64 flip = data.order.descending ? low_bits<u64>(string_word_bits) : 0;
    u32 boundary_bits = flag_differs;
    for (unsigned round = 0; round < string_rounds(all_.items()); ++round, boundary_bits |= flag_ended) {
      list_ties(gpu, boundary_bits, true);
      find_depths(gpu, strings);
      for_positions(gpu, "pack", pack_bytes<Row>{state_, strings, flip});
      sort_words(gpu, string_word_bits, boundary_bits, flip);
    }
    list_ties(gpu, boundary_bits, true);
    find_depths(gpu, strings);
    merge_ties(gpu, column, true);
    sort_keys_done_ = done_after;
  }

  void list_ties(launcher& gpu, u32 boundary_bits, bool writes_run_of) {
    update_flags(gpu);
    numbering_.run(gpu, "list ties", tied_runs<Row>{state_, boundary_bits, writes_run_of});
  }

  void find_depths(launcher& gpu, const string_column& strings) const {
    gpu.launch_resident("find depths", gpu.max_blocks, find_depths_kernel<Row>{state_, all_.length, strings});
  }

  void sort_words(launcher& gpu, unsigned bits, u32 boundary_bits, u64 flip) {
    job_.order = make_key_order<u64>({.end_bit = bits});
    word_sort_.run(gpu, job_);
    pending_update_ = {state_.tie_flags, state_.words, boundary_bits, flip};
  }

  void update_flags(launcher& gpu) {
    if (pending_update_.tie_flags != nullptr) for_positions(gpu, "mark", std::exchange(pending_update_, {}));
  }

  void merge_ties(launcher& gpu, const column_range& order, bool has_depths) const {
    for_positions(gpu, "list tied positions", list_tied_positions<Row>{state_, tied_});
    gpu.launch_resident("merge ties", ceil_div(all_.items(), merge_ties_shape.threads / max_wave_size),
                        merge_ties_kernel<Row>{state_, order, tied_, tied_ + all_.items(), has_depths});
  }

  table_state<Row> state_;
  run_numbering<flag_pair> numbering_;
  whole_array all_;
  Row* tied_ = nullptr;  ///< the merge sort's list of tied positions, followed by its spare rows
  word_job job_;
  group_sort<word_job, runs> word_sort_;
  word_packer pending_word_{};         ///< the word that is being filled
  update_tie_flags pending_update_{};  ///< from the last round; launched only if the flags are needed
  unsigned sort_keys_done_ = 0;        ///< each word of numbers counts one, as does each column of strings
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
