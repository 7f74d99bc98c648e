// `top_k_columns`, as an operation for call/call.hpp. It sorts only the rows that may be among a group's first k:
//
//     sample    divides the group into equal parts, takes a row from each, and sorts those rows as a table
//     filter    drops the rows that follow the sample's k-th, the *cut*. At least k rows do not follow it
//     compact   lists the remaining rows, the *candidates*, in the order of their positions
//     sort      sorts the candidates as a table, and writes the first k
//
// The cut is a whole row, and ties are broken by position, so repeated keys do not change the number of candidates. An
// unrepresentative sample costs time, but never gives a wrong result.
#pragma once

#include <wavesort/table/operation.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Each group has `width` consecutive entries of `rows` for its sample. A group with fewer rows has no sample and no
/// cut.
template <class Row>
struct row_sample {
  Row* rows;
  u64 width;

  [[nodiscard]] WAVESORT_DEVICE bool covers(const group_span& group) const {
    return width != 0 && group.length >= width;
  }
};

template <class Row>
struct draw_sample {
  row_sample<Row> sample;
  u8* tie_flags;  ///< all start as `flag_differs`, which remains in the entries that no group fills

  WAVESORT_DEVICE void operator()(const group_span& group, u64 index) const {
    if (!sample.covers(group)) return;
    const u64 part_length = group.length / sample.width;
    const u64 slot = group.number * sample.width + index;
    sample.rows[slot] = static_cast<Row>(group.in + index * part_length + scrambled(slot) % part_length);
    if (index != 0) tie_flags[slot] = 0;
  }
};

/// The filter's flags for a row. A group's first row is always a candidate, since it carries the flag that begins the
/// group's run in the final sort.
inline constexpr u8 is_candidate = 1;
inline constexpr u8 begins_group = 2;

/// The filter's flags are cleared eight at a time.
struct alignas(u64) flag_word {
  u8 flags[sizeof(u64)];
};

/// A visitor that takes `Rows` rows, which lie `max_wave_size` apart. The leading bits of the first column decide
/// nearly all of them, and a thread finds those of the cut only once.
template <class Row, unsigned Rows>
struct filter_rows {
  static constexpr tile_shape shape = filter_rows_shape;

  row_sample<Row> sample;
  u64 k;
  column_range order;
  column_data first_column;
  u8* flags;

  WAVESORT_DEVICE void operator()(const group_span& group, u64 visit) const {
    const u64 first = visit / max_wave_size * max_wave_size * Rows + visit % max_wave_size;
    if (first >= group.length) return;
    if (Rows > 1 && first_column.code_bits != 0) {
      // The 64 neighbouring threads read `64 * Rows` consecutive rows, and each prefetches a different part of those.
      const u64 spread = lesser(first + visit % max_wave_size * (Rows - 1), group.length - 1);
      prefetch(static_cast<const u8*>(first_column.numbers.items) +
               (group.in + spread) * first_column.numbers.item_bytes);
    }
    const bool has_cut = sample.covers(group);
    const u64 cut = has_cut ? sample.rows[group.number * sample.width + k - 1] : group.in;
    const u64 limit = has_cut ? first_column.leading_bits(cut) : ~u64{0};
    const u64 end = group.in + lesser(first + Rows * max_wave_size, group.length);
    WAVESORT_NO_UNROLL
    for (u64 row = group.in + first; row < end; row += max_wave_size) {
      const u64 leading = first_column.leading_bits(row);
      const bool is_dropped = leading > limit || (leading == limit && has_cut && order.provably_follows(row, cut));
      flags[row] = row == group.in ? is_candidate | begins_group : is_dropped ? 0 : is_candidate;
    }
  }
};

/// A `Source` for table/run_kernel.hpp. Each candidate counts as the start of a run, so numbering the runs compacts the
/// candidates.
template <class Row>
struct compact_candidates {
  using item = u32;
  static constexpr bool writes_every_position = false;

  const u8* flags;
  Row* rows;
  u8* tie_flags;
  u64* count;

  [[nodiscard]] WAVESORT_DEVICE item load(u64 i, bool /*is_last*/) const { return flags[i]; }
  static WAVESORT_DEVICE bool begins(item flag) { return flag != 0; }
  WAVESORT_DEVICE void write(u64 i, item flag, bool /*is_begin*/, u64 listed) const {
    rows[listed - 1] = static_cast<Row>(i);
    tie_flags[listed - 1] = (flag & begins_group) != 0 ? flag_differs : 0;
  }
  WAVESORT_DEVICE void finish(u64 /*n*/, u64 all) const { *count = all; }
};

template <class Row, class Indices>
struct write_top_rows {
  const Row* rows;
  const u64* count;  ///< of the candidates, or null if the table is one array and all its rows were sorted
  u64 k;
  mutable Indices indices;

  /// The candidates are ordered by the positions of their groups, so a binary search finds this group's first.
  WAVESORT_DEVICE void operator()(const group_span& group, u64 index) const {
    const u64 all = count != nullptr ? *count : group.length;
    const u64 first = group.in == 0 ? 0 : first_where<2>(u64{0}, all, [&](u64 i) { return rows[i] >= group.in; });
    const bool exists = index < group.length && first + index < all;  // the second test is for overlapping segments
    indices[dense_position(group, k, index)] =
        static_cast<element_of<Indices>>(exists ? rows[first + index] - group.in : ~u64{0});
  }
};

template <class Indices>
struct top_indices {
  array_argument<Indices> indices;
  u64 k;

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    return {indices.use({groups.max_groups() * k}, access::write)};
  }
};

template <class Config, class Column>
struct top_by_columns : table_operation<Config, Column> {
  u64 k;

  template <class Indices>
  [[nodiscard]] hipError_t check(const auto& groups, const top_indices<Indices>& /*out*/) const {
    hipError_t error = check_counts({{"k", k}});
    if (error == hipSuccess) error = check_dense_output(groups, k);
    return error != hipSuccess ? error : this->template check_table<Indices>(groups);
  }

  /// Even a group with no rows has k indices, which are written with all bits set.
  [[nodiscard]] bool is_empty(const auto& groups) const { return groups.max_groups() == 0 || k == 0; }

  /// The two sorts and the filter's flags are never in use at the same time, so they share their scratch.
  template <class Groups, class Indices>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const top_indices<Indices>& out) const {
    using row = row_for<Indices>;
    const u64 n = groups.items();
    const table_columns<Column> table(layout, this->columns, table_rows(groups));
    const item_visits<Groups> items(layout, groups);
    const run_numbering<u32> compaction(layout, table_rows(groups));
    u64* const count = layout.take<u64>(1);
    u8* const tie_flags = layout.take<u8>(n);
    const u64 width = sample_width(n, groups.max_groups(), k, table_settings_of<Config>);
    const row_sample<row> sample{layout.take<row>(n), width};

    scratch_layout for_sample = layout;
    auto* const flag_words = scratch_layout(layout).take<flag_word>(ceil_div(n, sizeof(flag_word)));
    table_sort<Config, row> sort_sample(for_sample, sample.rows, tie_flags, {groups.max_groups() * width, {}});
    const scratch_layout start = layout;
    table_sort<Config, row> sort(layout, sample.rows, tie_flags, {n, integer_array(count)});
    layout.overlay(for_sample);
    one_word_sorts<Config, row, Groups> one_word(layout, start, groups, false);

    return [=, k = k](auto& gpu) mutable {
      u8* const flags = reinterpret_cast<u8*>(flag_words);
      const auto write_indices = [&](const u64* candidates) {
        detail::for_each_position(gpu, "write indices", groups, {k, {}},
                                  write_top_rows<row, Indices>{sample.rows, candidates, k, out.indices.items});
      };
      if (n != 0 && width == 0 && one_word.try_sort(gpu, table, sample.rows, nullptr)) {
        write_indices(nullptr);
        return;
      }
      if (n != 0) table.store(gpu);
      if (width != 0) {
        sort_sample.for_positions(gpu, "begin", init_rows<row>{sample.rows, tie_flags, false});
        detail::for_each_position(gpu, "sample", groups, {width, {}}, draw_sample<row>{sample, tie_flags});
        sort_sample.run(gpu, table, false);
      }
      if (!std::same_as<Groups, whole_array>) gpu.zero(flag_words, ceil_div(n, sizeof(flag_word)));
      constexpr unsigned rows = std::same_as<Groups, whole_array> ? filtered_rows_per_thread : 1;
      const filter_rows<row, rows> filter{sample, k, table.on_device(0, table.size()),
                                          table.size() != 0 ? table[0] : column_data{}, flags};
      if constexpr (rows > 1) {
        detail::for_each_position(gpu, "filter", groups, {ceil_div(n, rows * max_wave_size) * max_wave_size, {}},
                                  filter);
      } else {
        items.run(gpu, "filter", filter);
      }
      compaction.run(gpu, "compact", compact_candidates<row>{flags, sample.rows, tie_flags, count});
      sort.run(gpu, table, false);
      write_indices(count);
    };
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
