// `argsort_columns` and `group_columns`, as an operation for call/call.hpp. It sorts the rows of a table
// lexicographically, by table/one_word_sort.hpp where it can and otherwise by the rounds of table/table_sort.hpp.
#pragma once

#include <wavesort/table/one_word_sort.hpp>
#include <wavesort/table/table_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Indices>
struct table_indices {
  array_argument<Indices> indices;

  [[nodiscard]] memory_uses uses(const auto& groups) const { return {indices.use(groups.written(), access::write)}; }
};

/// The type of the row numbers that are sorted.
template <class Indices>
using row_for = std::conditional_t<sizeof(element_of<Indices>) <= 4, u32, u64>;

inline array_extent table_rows(const whole_array& array) { return array.length; }
array_extent table_rows(const auto& groups) { return {groups.items(), {}}; }

/// The checks that all operations on a table share. `Column` has a member `column_data data`.
template <class Config, class Column>
struct table_operation {
  std::span<const Column> columns;

  template <class... Arguments>
  static constexpr bool accepts() {
    return blocks_may_wait<Config>();
  }

  template <class Indices>
  [[nodiscard]] hipError_t check_table(const auto& groups) const {
    for (const Column& column : columns) {
      hipError_t error = check_order(column.data.order, 0);
      if (error == hipSuccess) error = check_counts({{"valid_offset", column.data.valid.offset}});
      if (error != hipSuccess) return error;
    }
    if (groups.items() <= max_value_of<row_for<Indices>>()) return groups.check_indices();
    return fail(hipErrorInvalidValue, "a table of %" PRIu64 " rows needs indices of 64 bits", groups.items());
  }

  [[nodiscard]] hipError_t check_memory(const auto& groups, std::span<const memory_uses> others) const {
    for (std::size_t i = 0; i < columns.size() && groups.items() != 0; ++i) {
      std::array<char, 48> name{};
      std::array<char, 48> valid_name{};
      const column_data& column = columns[i].data;
      static_cast<void>(
          std::snprintf(name.data(), name.size(), "column %zu%s", i, column.has_strings() ? "'s offsets" : ""));
      static_cast<void>(std::snprintf(valid_name.data(), valid_name.size(), "column %zu's valid", i));
      const hipError_t error = check_against(column.uses(groups.items(), name.data(), valid_name.data()), others);
      if (error != hipSuccess) return error;
    }
    return hipSuccess;
  }
};

/// The operation. Its arrays are the indices, followed for `group_columns` by the `run_outputs`.
template <class Config, class Column>
struct by_columns : table_operation<Config, Column> {
  template <class Indices>
  [[nodiscard]] hipError_t check(const auto& groups, const table_indices<Indices>& /*out*/, const auto&... runs) const {
    hipError_t error = this->template check_table<Indices>(groups);
    ((error = error != hipSuccess ? error : runs.check(groups.items())), ...);
    return error;
  }

  /// An empty array still has an offset and a count to write, if runs were requested.
  [[nodiscard]] static bool is_empty(const auto& groups) { return groups.max_groups() == 0; }

  /// If the indices are a pointer to integers as wide as the row numbers, the rows are sorted directly in that array.
  template <class Groups, class Indices>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const table_indices<Indices>& out,
                          const auto&... runs) const {
    using row = row_for<Indices>;
    constexpr bool is_array = std::same_as<Groups, whole_array>;
    constexpr bool in_place = std::is_pointer_v<Indices> && sizeof(element_of<Indices>) == sizeof(row);
    constexpr bool finds_runs = sizeof...(runs) != 0;
    const table_columns<Column> table(layout, this->columns, table_rows(groups));
    const item_visits<Groups> items(layout, groups);
    const run_numbering<u32> numbering(layout, finds_runs ? table_rows(groups) : array_extent{});
    row* rows = layout.take<row>(in_place ? 0 : groups.items());
    if constexpr (in_place) rows = reinterpret_cast<row*>(out.indices.items);
    u8* const tie_flags = layout.take<u8>(groups.items());
    const scratch_layout start = layout;
    const bool is_narrow = is_array && table.is_always_narrow();
    table_sort<Config, row> rounds(layout, rows, tie_flags, is_narrow ? array_extent{} : table_rows(groups));
    one_word_sorts<Config, row, Groups> one_word(layout, start, groups, is_narrow);
    return [=](auto& gpu) mutable {
      if (groups.items() == 0 || !one_word.try_sort(gpu, table, rows, finds_runs ? tie_flags : nullptr)) {
        if (groups.items() != 0) table.store(gpu);
        if (!is_array) rounds.for_positions(gpu, "begin", init_rows<row>{rows, tie_flags, false});
        items.run(gpu, "begin", init_rows<row>{rows, tie_flags, true});
        rounds.run(gpu, table, finds_runs);
      }
      if constexpr (!is_array || !in_place)
        items.run(gpu, "write indices", write_indices<row, Indices>{rows, out.indices.items});
      (numbering.run(gpu, "find runs", equal_row_runs<decltype(runs.writing())>{tie_flags, runs.writing()}), ...);
    };
  }
};

template <offset_range Indices>
auto table_indices_of(Indices indices) {
  const auto output = output_argument("indices", indices);
  return table_indices<decltype(output.items)>{output};
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
