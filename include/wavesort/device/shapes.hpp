// Shapes, which divide an array into *groups* that are each sorted, scanned or searched separately. A shape is an
// integer, for a single array of that length, or one of the types here.
#pragma once

#include <wavesort/groups/groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// A number of items or segments that is read from `*count` on the device and clamped to [0, `capacity`]. Items beyond
/// that number are not written.
struct device_count {
  template <detail::count_type Count>
  device_count(const Count* count, detail::any_count capacity)
      : groups(capacity, "capacity", detail::integer_array(count)) {}

  detail::whole_array groups;
};

/// `count` rows of `length` items each. A stride is the number of items from the start of one row to the start of the
/// next: `in_stride` in the inputs, and `out_stride` in the outputs. The padding between rows is neither read nor
/// written. A call with a dense output, such as `top_k`, requires `out_stride` to be that output's width or
/// `in_stride`.
struct rows {
  rows(detail::any_count count, detail::any_count length, detail::any_count in_stride, detail::any_count out_stride)
      : groups{{count.value, {length.value, {}}, in_stride.value, out_stride.value}} {}
  rows(detail::any_count count, detail::any_count length, detail::any_count stride)
      : rows(count, length, stride, stride) {}
  rows(detail::any_count count, detail::any_count length) : rows(count, length, length) {}

  detail::equal_rows groups;
};

/// `count` rows that begin `stride` items apart. Row i has `lengths[i]` items, read on the device and clamped to
/// [0, `stride`]. The rest of a row is neither read nor written.
struct ragged_rows {
  template <detail::count_type Length>
  ragged_rows(detail::any_count count, detail::any_count stride, const Length* lengths)
      : groups(count.value, {stride.value, detail::integer_array(lengths)}) {}

  detail::ragged_groups groups;
};

/// The lines along the middle dimension of a dense, row-major [`outer`, `length`, `inner`] array. Each line is a group.
struct axis {
  axis(detail::any_count outer, detail::any_count length, detail::any_count inner)
      : groups(outer.value, length.value, inner.value) {}

  detail::axis_lines groups;
};

namespace detail {

inline whole_array groups_of(any_count n) { return whole_array(n); }
auto groups_of(const auto& shape) -> decltype(shape.groups) { return shape.groups; }

template <class Shape>
concept call_shape = requires(const Shape& shape) { detail::groups_of(shape); };

template <class Shape>
concept array_shape = count_type<Shape> || std::same_as<Shape, device_count>;

}  // namespace detail

/// The `count` segments [`begins[i]`, `ends[i]`) of an array of `n` items. The offsets are read on the device, and
/// `count` may be a `device_count`. Items in no segment are not written.
template <detail::offset_range Begins, detail::offset_range Ends>
struct segments {
  template <detail::array_shape Count = device_count>
  segments(detail::any_count n, Count count, Begins begins, Ends ends)
      : groups{n.value, detail::groups_of(count).length, detail::input_argument("begins", begins),
               detail::input_argument("ends", ends)} {}

  detail::listed_groups<detail::input_range<Begins>, detail::input_range<Ends>> groups;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
