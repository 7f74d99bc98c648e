// Sorts a table's rows in rounds. A round lists the runs that still tie, gives each of their rows a word, sorts the
// runs by it as segments, and marks where the words differ.
#pragma once

#include <wavesort/compare/group_merge_sort.hpp>
#include <wavesort/radix/operation.hpp>
#include <wavesort/table/run_kernel.hpp>
#include <wavesort/table/ties.hpp>
#include <wavesort/tuning/table.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A plan takes its scratch when it is made. `Row` holds the number of rows.
template <class Config, class Row>
class table_sort {
  using runs = listed_groups<const Row*, const Row*>;
  using word_job = decltype(make_job<Config>(keys_of<u64*, u64*>({}, {}), values_of<Row*, Row*>({}, {}),
                                             make_key_order<u64>({}), false));
  using string_job = compare_job<pointer_buffers<Row, 1>, no_buffers, string_order>;
  using string_sort = group_merge_sort<string_job, runs, tile_setting<Config>>;

 public:
  table_state<Row> state;
  run_numbering<two_marks> numbering;

  table_sort(scratch_layout& layout, array_extent extent, bool has_strings)
      : state{layout.take<Row>(extent.capacity),
              layout.take<u64>(extent.capacity),
              layout.take<u8>(extent.capacity),
              layout.take<Row>(extent.capacity),
              layout.take<Row>(extent.capacity / 2),
              layout.take<Row>(extent.capacity / 2),
              has_strings ? layout.take<u64>(extent.capacity / 2) : nullptr,
              layout.take<u64>(1)},
        numbering(layout, extent),
        all_(extent.capacity, "n", extent.live),
        runs_{extent.capacity,
              {extent.capacity / 2, integer_array(state.runs)},
              {"begins", state.begins},
              {"ends", state.ends}},
        job_(word_job_in(layout)),
        for_strings_(layout),
        by_words_(layout, runs_, settings_of<Config>) {
    scratch_layout measured = for_strings_;
    if (has_strings) static_cast<void>(string_sort_in(measured, {}));
    layout.overlay(measured);
  }

  template <class Visitor>
  void for_positions(launcher& run, const char* stage, const Visitor& visit) const {
    detail::for_places(run, stage, all_, all_.length, visit);
  }

  /// Columns are given from the one that decides first. Those of numbers share words, which they fill.
  void sort_by(launcher& run, const column_data& column, u64 number) {
    unsigned flag_bits = column.valid.bits != nullptr ? 1 : 0;
    for (unsigned left = column.code_bits; flag_bits + left != 0; flag_bits = 0) {
      if (packed_ == 0) list_ties(run, 0);
      const unsigned in_half = left > 64 ? left - 64 : left;
      const unsigned width = lesser(in_half, 64 - packed_ - flag_bits);
      for_ties(run, "pack",
               pack_bits{column.numbers, column.valid, flag_bits, column.nulls_first, left <= 64, in_half - width,
                         width, packed_ == 0});
      left -= width;
      packed_ += flag_bits + width;
      if (packed_ == 64) sort_words(run, 0);
    }
    if (column.has_strings()) sort_strings(run, column, number);
  }

  /// After the last column. The marks are left whole only if they are `wanted`.
  void finish(launcher& run, bool wanted) {
    sort_words(run, 0);
    if (wanted) mark_last_words(run);
  }

 private:
  word_job word_job_in(scratch_layout& layout) const {
    word_job job = make_job<Config>(keys_of(state.words, state.words), values_of(state.rows, state.rows),
                                    make_key_order<u64>({}), false);
    take_spare(layout, job.keys, job.values, all_.items());
    return job;
  }

  string_sort string_sort_in(scratch_layout& layout, const string_order& less) const {
    const pointer_buffers<Row, 1> rows{state.rows, state.rows, reinterpret_cast<Row*>(job_.values.spare)};
    return {layout, runs_, {rows, {}, less, {}, true}, settings_of<Config>, true};
  }

  template <class Step>
  void for_ties(launcher& run, const char* stage, const Step& step) const {
    for_positions(run, stage, in_runs<Row, Step>{state, step});
  }

  void mark_last_words(launcher& run) {
    if (std::exchange(is_unmarked_, false)) for_ties(run, "mark", mark_words{last_flip_});
  }

  void list_ties(launcher& run, u32 skipped) {
    mark_last_words(run);
    numbering.run(run, "list ties", tied_runs<Row>{state, skipped});
  }

  void sort_words(launcher& run, u64 flip) {
    if (packed_ == 0) return;
    job_.order = make_key_order<u64>({.end_bit = std::exchange(packed_, 0)});
    if (!runs_.is_empty()) by_words_.run(run, job_);
    is_unmarked_ = true;
    last_flip_ = flip;
  }

  /// Each round skips what a run's strings share, however long that is. A comparator finishes what a few rounds leave,
  /// which bounds the launches.
  void sort_strings(launcher& run, const column_data& column, u64 number) {
    sort_words(run, 0);
    const string_column strings{static_cast<const u8*>(column.numbers.items), column.offsets, column.valid,
                                all_.length};
    const u64 flip = column.order.descending ? low_bits<u64>(pack_bytes::bits) : 0;
    for_positions(run, "check offsets", check_offsets{strings, number, run.faults()});
    for (unsigned round = 0; round < string_rounds(all_.items()); ++round) {
      list_ties(run, round == 0 ? 0 : state.ended);
      for_ties(run, "find depths", find_depths{strings});
      for_ties(run, "pack", pack_bytes{strings, flip});
      packed_ = pack_bytes::bits;
      sort_words(run, flip);
    }
    list_ties(run, state.ended);
    const string_order less{strings, column.order.descending};
    scratch_layout layout = for_strings_;
    if (!runs_.is_empty()) string_sort_in(layout, less).run(run);
    for_ties(run, "mark", mark_strings{less});
  }

  whole_array all_;
  runs runs_;
  word_job job_;
  scratch_layout for_strings_;  ///< the two sorts' lists share their room
  group_sort<word_job, runs> by_words_;
  unsigned packed_ = 0;  ///< the bits in the words that wait to be sorted
  bool is_unmarked_ = false;
  u64 last_flip_ = 0;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
