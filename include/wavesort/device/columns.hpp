// ORDER BY and GROUP BY on a table whose column types are known only at run time.
#pragma once

#include <initializer_list>
#include <wavesort/device/call_options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/select/arguments.hpp>
#include <wavesort/table/top_rows.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// How one column is ordered, and which of its rows are null.
struct column_order {
  bool descending = false;
  nan_order nans = nan_order::last;
  /// An optional validity bitmap, as in Arrow: row i is null unless bit `valid_offset + i` is set. All nulls are equal,
  /// whatever data their rows hold.
  const void* valid = nullptr;
  detail::any_count valid_offset = 0;
  bool nulls_first = false;  ///< applies to both ascending and descending columns
};

/// Points to one column in device memory, and says how it is ordered.
struct column {
  /// A column of numbers.
  template <detail::built_in_key Key>
  column(const Key* keys, const column_order& how = {})
      : column(detail::number_column::of(keys, {how.descending, 0, all_bits, how.nans}), {},
               std::same_as<Key, bool> ? 1 : detail::bits_in<Key>, how) {}

  /// A column of strings. Row i is [`offsets[i]`, `offsets[i + 1]`) of `bytes`. Strings compare lexicographically as
  /// unsigned bytes, so a string comes before any longer one that it is a prefix of.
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

/// A `std::span<const column>` that can also be initialised from a braced list.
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

/// Stably sorts a table's rows by `columns`, of which the first is the most significant. Writes to `indices` the
/// original position, within its group, of each row of the sorted order. The columns are not moved. `shape` is a count,
/// a `device_count` or `segments`.
template <config Config = default_config, detail::offset_range Indices, detail::table_shape Shape,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t argsort_columns(const detail::column_list& columns, Indices indices, const Shape& shape,
                                                const How& how = {}) {
  if (detail::sets_an_order(how)) return detail::refuse_order("Set it for each column");
  return detail::call(detail::context_of(how), detail::by_columns<Config, column>{{columns}},
                      detail::indexed_by<detail::element_of<Indices>>(detail::groups_of(shape)),
                      detail::table_indices_of(indices));
}

/// GROUP BY: like `argsort_columns`, and also finds the runs of equal rows in the sorted order. As `find_runs` does, it
/// writes their number to `run_count[0]`, and one more offset than that to `offsets`.
template <config Config = default_config, detail::offset_range Indices, detail::offset_range Offsets,
          detail::offset_range Count, detail::array_shape Shape,
          detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t group_columns(const detail::column_list& columns, Indices indices, Offsets offsets,
                                              Count run_count, const Shape& shape, const How& how = {}) {
  if (detail::sets_an_order(how)) return detail::refuse_order("Set it for each column");
  return detail::call(detail::context_of(how), detail::by_columns<Config, column>{{columns}},
                      detail::indexed_by<detail::element_of<Indices>>(detail::groups_of(shape)),
                      detail::table_indices_of(indices), detail::run_outputs_of(offsets, run_count));
}

/// ORDER BY ... LIMIT k: writes the first `k` indices of `argsort_columns` for each group, with those of group g
/// starting at `indices[g * k]`. If a group has fewer than `k` rows, its remaining indices have all their bits set.
template <config Config = default_config, detail::offset_range Indices, detail::table_shape Shape,
          detail::count_type Count, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t top_k_columns(const detail::column_list& columns, Indices indices, const Shape& shape,
                                              Count k, const How& how = {}) {
  if (detail::sets_an_order(how)) return detail::refuse_order("Set it for each column");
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
