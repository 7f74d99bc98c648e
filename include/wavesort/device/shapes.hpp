// What a one-call function works on: an integer for one array, or one of these. A group is what is sorted by itself.
#pragma once

#include <wavesort/engine/groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// The first `*count` items or segments, read on the device and clamped to [0, `capacity`]. The rest is not written.
struct device_count {
  template <detail::count_type Count, detail::count_type Size>
  device_count(const Count* count, Size capacity)
      : extent{detail::unchecked_count(capacity), detail::integer_array(count)} {}

  detail::array_extent extent;
};

/// `count` rows of `length` items each. A stride counts the items from the start of one row to the start of the next.
/// The padding between rows is neither read nor written.
struct rows {
  template <detail::count_type Count, detail::count_type Size, detail::count_type In, detail::count_type Out>
  rows(Count count, Size length, In in_stride, Out out_stride)
      : groups{{detail::unchecked_count(count),
                {detail::unchecked_count(length), {}},
                detail::unchecked_count(in_stride),
                detail::unchecked_count(out_stride)}} {}
  template <detail::count_type Count, detail::count_type Size, detail::count_type Stride>
  rows(Count count, Size length, Stride stride) : rows(count, length, stride, stride) {}
  template <detail::count_type Count, detail::count_type Size>
  rows(Count count, Size length) : rows(count, length, length) {}

  detail::equal_rows groups;
};

/// The lines along the middle dimension of a dense [`outer`, `length`, `inner`] array.
struct axis {
  template <detail::count_type Outer, detail::count_type Size, detail::count_type Inner>
  axis(Outer outer, Size length, Inner inner)
      : groups(detail::unchecked_count(outer), detail::unchecked_count(length), detail::unchecked_count(inner)) {}

  detail::axis_lines groups;
};

/// The segments [`begins[i]`, `ends[i]`) of an array of `n` items. Items in no segment are not written.
template <detail::offset_range Begins, detail::offset_range Ends>
struct segments {
  template <detail::count_type Size, detail::count_type Count>
  segments(Size n, Count count, Begins begins, Ends ends) : groups(detail::list_groups(n, count, begins, ends)) {}
  template <detail::count_type Size>
  segments(Size n, device_count count, Begins begins, Ends ends)
      : groups(detail::list_groups(n, count.extent, begins, ends)) {}

  decltype(detail::list_groups(0, 0, std::declval<Begins>(), std::declval<Ends>())) groups;
};

namespace detail {

template <count_type Size>
whole_array groups_of(Size n) {
  return whole_array({unchecked_count(n), {}});
}
inline whole_array groups_of(const device_count& shape) { return whole_array(shape.extent); }
inline equal_rows groups_of(const rows& shape) { return shape.groups; }
inline axis_lines groups_of(const axis& shape) { return shape.groups; }
template <class Begins, class Ends>
auto groups_of(const segments<Begins, Ends>& shape) {
  return shape.groups;
}

template <class Shape>
concept call_shape = requires(const Shape& shape) { detail::groups_of(shape); };

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
