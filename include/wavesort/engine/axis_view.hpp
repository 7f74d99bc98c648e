// Lets an algorithm take the lines along an axis as rows, where they lie.
#pragma once

#include <wavesort/engine/groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Finds an item of an [outer, width, inner] array from its position if each line along the middle axis were a row.
struct line_order {
  u64 width;
  u64 inner;

  WAVESORT_DEVICE std::ptrdiff_t operator()(u64 i) const {
    if (inner == 1) return static_cast<std::ptrdiff_t>(i);
    const u64 line = i / width;
    return static_cast<std::ptrdiff_t>((line / inner * width + i % width) * inner + line % inner);
  }
};

template <class Range>
struct across_lines {
  using value_type = element_of<Range>;

  mutable Range items;
  line_order order;

  WAVESORT_DEVICE reference_of<Range> operator[](std::ptrdiff_t i) const { return items[order(static_cast<u64>(i))]; }
};

/// Where item `i` of such a view, or of any other range, lies in the caller's array.
WAVESORT_DEVICE u64 position_in(const auto& /*range*/, std::ptrdiff_t i) { return static_cast<u64>(i); }
template <class Range>
WAVESORT_DEVICE u64 position_in(const across_lines<Range>& range, std::ptrdiff_t i) {
  return static_cast<u64>(range.order(static_cast<u64>(i)));
}

/// An array that has `width` items for each group, with each group's consecutive.
template <class Range, class Groups>
  requires(!std::same_as<Groups, axis_lines>)
array_argument<Range> by_groups(const Groups& /*groups*/, const array_argument<Range>& array, u64 /*width*/) {
  return array;
}
template <class Range>
array_argument<across_lines<Range>> by_groups(const axis_lines& lines, const array_argument<Range>& array, u64 width) {
  return {array.name, {array.items, {width, lines.inner}}};
}

/// The same for the buffers of a sort, whose spare array holds rows.
template <class Buffers>
struct line_buffers : Buffers {
  line_order order;

  struct view {
    typename Buffers::view all;
    line_order order;
    u64 first;

    WAVESORT_DEVICE auto get(u64 i, unsigned part = 0) const { return all.get(order(first + i), part); }
    WAVESORT_DEVICE void set(u64 i, const typename Buffers::piece& bits, unsigned part = 0) const {
      all.set(order(first + i), bits, part);
    }
    WAVESORT_DEVICE void expect(u64 /*i*/) const {}
  };

  [[nodiscard]] WAVESORT_DEVICE view at(side which, u64 first) const {
    return {Buffers::at(which, 0), {order.width, which == side::spare ? 1 : order.inner}, first};
  }
};

template <class Groups, class Buffers>
auto buffers_by_groups([[maybe_unused]] const Groups& groups, const Buffers& buffers) {
  if constexpr (std::same_as<Groups, axis_lines> && Buffers::pieces != 0) {
    return line_buffers<Buffers>{buffers, {groups.longest(), groups.inner}};
  } else {
    return buffers;
  }
}

/// The groups of such arrays.
const auto& as_rows(const auto& groups) { return groups; }
inline equal_rows as_rows(const axis_lines& lines) {
  return {{lines.count, lines.length, lines.in_stride, lines.out_stride, lines.length_limit}};
}

template <class Groups>
using rows_of = std::conditional_t<std::same_as<Groups, axis_lines>, equal_rows, Groups>;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
