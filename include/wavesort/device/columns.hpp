// ORDER BY and GROUP BY on a table whose columns are known only when running.
#pragma once

#include <initializer_list>
#include <wavesort/device/call_options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/select/arguments.hpp>
#include <wavesort/table/top_rows.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

struct column_order {
  bool descending = false;
  nan_order nans = nan_order::last;
  /// Arrow's bitmap: row i is null unless bit `valid_offset + i` is set. Nulls are equal, whatever lies under them.
  const void* valid = nullptr;
  detail::any_count valid_offset = 0;
  bool nulls_first = false;  ///< in either direction
};

/// Points to one column in device memory, and says how it orders.
struct column {
  template <detail::built_in_key Key>
  column(const Key* keys, const column_order& how = {})
      : column(detail::number_column::of(keys, {how.descending, 0, all_bits, how.nans}), {},
               std::same_as<Key, bool> ? 1 : detail::bits_in<Key>, how) {}

  /// Strings, which compare as unsigned bytes with a prefix first. Row i is [`offsets[i]`, `offsets[i + 1]`) of
  /// `bytes`.
  template <std::convertible_to<const void*> Bytes, detail::count_type Offset>
  column(Bytes bytes, const Offset* offsets, const column_order& how = {})
      : column({bytes, 1, detail::column_kind::strings, {}, 0}, detail::integer_array(offsets), 0, how) {
    static_assert(
        detail::string_bytes<Bytes> && sizeof(Offset) > 1,
        "wavesort: a string column takes a pointer to bytes or to void, and offsets of 16 bits or more. For two "
        "columns of numbers write {a, b}, and not {{a, b}}");
  }

  detail::column_data data;

 private:
  column(const detail::number_column& numbers, detail::integer_array offsets, unsigned bits, const column_order& how)
      : data{numbers,
             offsets,
             bits,
             {static_cast<const detail::u8*>(how.valid), how.valid_offset.value},
             {how.descending, 0, all_bits, how.nans},
             how.nulls_first} {}
};

namespace detail {

/// A `std::span<const column>` that is also made from a braced list.
struct column_list : std::span<const column> {
  column_list(std::initializer_list<column> columns) : span(columns.begin(), columns.size()) {}
  template <class Columns>
    requires std::convertible_to<const Columns&, span>
  column_list(const Columns& columns) : span(columns) {}
};

template <class Shape>
concept table_shape =
    call_shape<Shape> && (array_shape<Shape> || requires(const Shape& shape) { shape.groups.offsets(); });

}  // namespace detail

/// Writes where in its group each row of the stable order came from. The first column decides first.
template <config Config = default_config, detail::offset_range Indices, detail::table_shape Shape,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t argsort_columns(const detail::column_list& columns, Indices indices, const Shape& shape,
                                                const How& how = {}) {
  return detail::call(detail::context_of(how), detail::by_columns<Config, column>{{columns}},
                      detail::indexed_by<detail::element_of<Indices>>(detail::groups_of(shape)),
                      detail::table_indices_of(indices));
}

/// The same, and also writes the runs of equal rows as `find_runs` does.
template <config Config = default_config, detail::offset_range Indices, detail::offset_range Offsets,
          detail::offset_range Count, detail::array_shape Shape,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t group_columns(const detail::column_list& columns, Indices indices, Offsets offsets,
                                              Count run_count, const Shape& shape, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::by_columns<Config, column>{{columns}},
                      detail::indexed_by<detail::element_of<Indices>>(detail::groups_of(shape)),
                      detail::table_indices_of(indices), detail::run_outputs_of(offsets, run_count));
}

/// Writes the first `k` indices of `argsort_columns` for each group, densely. Where a group has no such row, the index
/// has all its bits set.
template <config Config = default_config, detail::offset_range Indices, detail::table_shape Shape,
          detail::count_type Count, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t top_k_columns(const detail::column_list& columns, Indices indices, const Shape& shape,
                                              Count k, const How& how = {}) {
  const detail::u64 width = detail::any_count(k).value;
  const auto output = detail::output_argument("indices", indices);
  return detail::call(detail::context_of(how), detail::top_by_columns<Config, column>{{columns}, width},
                      detail::with_missing_index<detail::element_of<Indices>>(detail::groups_of(shape)),
                      detail::top_indices<decltype(output.items)>{output, width});
}

WAVESORT_USAGE(argsort_columns,
               "argsort_columns(columns, indices, shape, call_options = {}), where the shape is not rows or an axis")
WAVESORT_USAGE(group_columns, "group_columns(columns, indices, offsets, run_count, n, call_options = {})")
WAVESORT_USAGE(top_k_columns,
               "top_k_columns(columns, indices, shape, k, call_options = {}), where the shape is not rows or an axis")

}  // namespace wavesort::inline WAVESORT_RELEASE
