// Sorts a table's rows in rounds. A round lists the runs that still tie, gives each of their rows a word, sorts the
// runs by it as segments, and marks where the words differ. The host cannot know when nothing ties any more, so it
// launches only so many rounds, and a comparator finishes what they leave.
#pragma once

#include <wavesort/radix/operation.hpp>
#include <wavesort/table/merge_ties_kernel.hpp>
#include <wavesort/table/run_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A plan takes its scratch when it is made. `Row` holds the number of rows.
///
/// The caller fills `rows` and `marks` at all the `positions`, with rows that rise within each run.
template <class Config, class Row>
class table_sort {
  using runs = listed_groups<const Row*, const Row*>;
  using word_job = decltype(make_job<Config>(keys_of<u64*, u64*>({}, {}), values_of<Row*, Row*>({}, {}),
                                             make_key_order<u64>({}), false));

 public:
  table_sort(scratch_layout& layout, Row* rows, u8* marks, array_extent positions)
      : state_{rows, marks, layout.take<tie_counts>(1), nullptr, nullptr, nullptr, nullptr, nullptr},
        numbering_(layout, positions),
        all_(positions.capacity, "n", positions.live),
        job_(take_arrays(layout)),
        by_words_(layout, listed_runs(), settings_of<Config>) {}

  template <class Visitor>
  void for_positions(launcher& gpu, const char* stage, const Visitor& visit) const {
    detail::for_places(gpu, stage, all_, all_.length, visit);
  }

  /// The marks are left whole only if they are `wanted`.
  template <class Columns>
  void run(launcher& gpu, const Columns& columns, bool wanted) {
    if (all_.items() < 2) return;
    const unsigned most_steps = table_steps(all_.items());
    std::size_t next = 0;
    for (; next < columns.size() && steps_ < most_steps; ++next) {
      const column_range column = columns.on_device(next, next + 1);
      add_bits(gpu, column.first, columns[next].packed_bits());
      if (columns[next].has_strings()) sort_strings(gpu, column, columns[next]);
    }
    if (next == columns.size()) {
      sort_numbers(gpu);
    } else {
      column_range rest = columns.on_device(next, columns.size());
      if (waiting_.width != 0) rest.first = waiting_.column;
      const bool has_depths = waiting_.width == 0 && columns[next].has_strings();
      list_ties(gpu, mark_differs, true);
      if (has_depths) find_depths(gpu, columns[next].strings(rest.rows));
      merge_ties(gpu, rest, has_depths);
    }
    if (wanted) mark_last_words(gpu);
  }

 private:
  /// Most arrays share their room. What a round lists is last read as its sort classifies the runs, before that sort
  /// touches its spare arrays. The comparator needs no words.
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

  /// Columns of numbers share words, which they fill.
  void add_bits(launcher& gpu, const column_data* column, unsigned bits) {
    for (unsigned used = 0; used < bits;) {
      if (waiting_.width == 0) waiting_ = {column, used, 0};
      const unsigned taken = lesser(bits - used, 64 - waiting_.width);
      used += taken;
      waiting_.width += taken;
      if (waiting_.width == 64) sort_numbers(gpu);
    }
  }

  void sort_numbers(launcher& gpu) {
    if (waiting_.width == 0) return;
    list_ties(gpu, mark_differs, false);
    for_positions(gpu, "pack", pack_numbers<Row>{state_, waiting_});
    sort_words(gpu, std::exchange(waiting_.width, 0), mark_differs, 0);
    ++steps_;
  }

  /// Each round skips what a run's strings share, however long that is. The comparator finishes what a few rounds
  /// leave, so the launches do not depend on the strings' lengths.
  void sort_strings(launcher& gpu, const column_range& column, const column_data& data) {
    const unsigned steps = steps_ + (waiting_.width > data.packed_bits() ? 2 : 1);  // its flag for null is no step
    sort_numbers(gpu);
    const string_column strings = data.strings(column.rows);
    const u64 flip = data.order.descending ? low_bits<u64>(string_word_bits) : 0;
    u32 apart = mark_differs;
    for (unsigned round = 0; round < string_rounds(all_.items()); ++round, apart |= mark_ended) {
      list_ties(gpu, apart, true);
      find_depths(gpu, strings);
      for_positions(gpu, "pack", pack_bytes<Row>{state_, strings, flip});
      sort_words(gpu, string_word_bits, apart, flip);
    }
    list_ties(gpu, apart, true);
    find_depths(gpu, strings);
    merge_ties(gpu, column, true);
    steps_ = steps;
  }

  void list_ties(launcher& gpu, u32 apart, bool numbers_positions) {
    mark_last_words(gpu);
    numbering_.run(gpu, "list ties", tied_runs<Row>{state_, apart, numbers_positions});
  }

  void find_depths(launcher& gpu, const string_column& strings) const {
    gpu.launch_resident("find depths", most_blocks(find_depths_shape),
                        find_depths_kernel<Row>{state_, all_.length, strings});
  }

  void sort_words(launcher& gpu, unsigned bits, u32 apart, u64 flip) {
    job_.order = make_key_order<u64>({.end_bit = bits});
    by_words_.run(gpu, job_);
    unmarked_ = {state_.marks, state_.words, apart, flip};
  }

  void mark_last_words(launcher& gpu) {
    if (unmarked_.marks != nullptr) for_positions(gpu, "mark", std::exchange(unmarked_, {}));
  }

  void merge_ties(launcher& gpu, const column_range& order, bool has_depths) const {
    for_positions(gpu, "list tied positions", list_tied_positions<Row>{state_, tied_});
    gpu.launch_resident("merge ties", most_blocks(merge_ties_shape),
                        merge_ties_kernel<Row>{state_, order, tied_, tied_ + all_.items(), has_depths});
  }

  /// Enough for a wave to each position.
  [[nodiscard]] u64 most_blocks(tile_shape shape) const {
    return ceil_div(all_.items(), shape.threads / max_wave_size);
  }

  table_state<Row> state_;
  run_numbering<two_marks> numbering_;
  whole_array all_;
  Row* tied_ = nullptr;  ///< the comparator's list of positions, and then its spare rows
  word_job job_;
  group_sort<word_job, runs> by_words_;
  word_bits waiting_{};    ///< the word that is being filled
  mark_words unmarked_{};  ///< the last sort's marking, which is left out if nothing needs it
  unsigned steps_ = 0;     ///< words of numbers, and columns of strings, that have been sorted by
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
