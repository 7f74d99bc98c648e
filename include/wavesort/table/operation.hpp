// `argsort_columns` and `group_columns`, as an operation for engine/call.hpp.
#pragma once

#include <wavesort/table/table_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Indices>
struct table_indices {
  array_argument<Indices> indices;

  [[nodiscard]] memory_uses uses(const auto& groups) const { return {indices.use(groups.written(), access::write)}; }
};

/// `Column` has a `column_data data`. The arrays are the indices, and then perhaps the `run_outputs`.
template <class Config, class Column>
struct by_columns {
  std::span<const Column> columns;

  template <class... Arguments>
  static constexpr bool accepts() {
    return blocks_may_wait<Config>();
  }

  template <class Indices>
  using row_for = std::conditional_t<sizeof(element_of<Indices>) <= 4, u32, u64>;

  template <class Indices>
  [[nodiscard]] hipError_t check(const auto& groups, const table_indices<Indices>& /*out*/, const auto&... runs) const {
    for (const Column& column : columns) {
      hipError_t error = check_order(column.data.order, 0);
      if (error == hipSuccess) error = check_counts({{"valid_offset", column.data.valid.offset}});
      if (error != hipSuccess) return error;
    }
    if (groups.items() > most_in<row_for<Indices>>()) {
      return fail(hipErrorInvalidValue, "a table of %" PRIu64 " rows needs indices of 64 bits", groups.items());
    }
    hipError_t error = groups.check_indices();
    ((error = error != hipSuccess ? error : runs.check(groups.items())), ...);
    return error;
  }

  [[nodiscard]] hipError_t check_memory(const auto& groups, std::span<const memory_uses> others) const {
    for (std::size_t i = 0; i < columns.size() && groups.items() != 0; ++i) {
      std::array<char, 48> name{};
      std::array<char, 48> valid_name{};
      const column_data& column = columns[i].data;
      static_cast<void>(
          std::snprintf(name.data(), name.size(), "column %zu%s", i, column.has_strings() ? "'s offsets" : ""));
      static_cast<void>(std::snprintf(valid_name.data(), valid_name.size(), "column %zu's valid", i));
      const hipError_t error = check_beside(column.uses(groups.items(), name.data(), valid_name.data()), others);
      if (error != hipSuccess) return error;
    }
    return hipSuccess;
  }

  /// An empty array still has an offset and a count to write, if those are asked for.
  [[nodiscard]] static bool is_empty(const auto& groups) { return groups.most_groups() == 0; }

  template <class Groups, class Indices>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const table_indices<Indices>& out,
                          const auto&... runs) const {
    using row = row_for<Indices>;
    constexpr bool is_array = std::same_as<Groups, whole_array>;
    bool has_strings = false;
    for (const Column& column : columns) has_strings = has_strings || column.data.has_strings();
    array_extent extent{groups.items(), {}};
    if constexpr (is_array) extent = groups.length;
    const item_visits<Groups> items(layout, groups);
    table_sort<Config, row> sort(layout, extent, has_strings);
    return [=, all = columns](auto& run) mutable {
      if (!is_array) sort.for_positions(run, "begin", begin_rows<row>{sort.state, false});
      items.run(run, "begin", begin_rows<row>{sort.state, true});
      for (std::size_t i = 0; i < all.size() && extent.capacity != 0; ++i) sort.sort_by(run, all[i].data, i);
      sort.finish(run, sizeof...(runs) != 0);
      items.run(run, "write indices", write_indices<row, Indices>{sort.state.rows, out.indices.items});
      (sort.numbering.run(run, "find runs",
                          equal_rows_found<decltype(runs.writing())>{sort.state.marks, runs.writing()}),
       ...);
    };
  }
};

template <offset_range Indices>
auto table_indices_of(Indices indices) {
  const auto output = output_argument("indices", indices);
  return table_indices<decltype(output.items)>{output};
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
