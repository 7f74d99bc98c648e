// Finds the library's shape for one axis of a strided array, so that most views need no copy.
#pragma once

#include <numeric>
#include <optional>

#include "array.hpp"

namespace wavesort::python {

inline constexpr std::int64_t max_row_stride = std::int64_t{1} << 38;

inline bool is_empty(const dimensions& shape) { return std::find(shape.begin(), shape.end(), 0) != shape.end(); }

/// Whether an array whose dimensions lie in memory in `order` has its items where a row-major array would.
inline bool is_row_major(const dimensions& shape, const dimensions& order) {
  std::int64_t last = -1;
  for (const std::int64_t d : order) {
    if (shape[static_cast<std::size_t>(d)] == 1) continue;
    if (d < last) return is_empty(shape);
    last = d;
  }
  return true;
}

struct layout {
  dimensions order;  ///< the array's dimensions as they lie in memory, outermost first
  grouping groups;

  /// Whether the groups are numbered as they are in a row-major array, which one entry per group relies on.
  [[nodiscard]] bool keeps_order_of_groups(dimensions shape, std::int64_t axis) const {
    shape[static_cast<std::size_t>(axis)] = 1;
    return is_row_major(shape, order);
  }
};

/// Succeeds for any transposition of a dense array, and for padded rows: the axis has a stride of one, and the other
/// dimensions together have one stride.
inline std::optional<layout> layout_of(const array& x, std::int64_t axis) {
  const auto size_of = [&](std::int64_t d) { return x.shape[static_cast<std::size_t>(d)]; };
  const auto stride_of = [&](std::int64_t d) { return x.strides[static_cast<std::size_t>(d)]; };
  const bool is_dense = x.is_dense();
  layout found{dimensions(x.shape.size()), {}};
  std::iota(found.order.begin(), found.order.end(), 0);
  if (!is_dense) {
    const auto distance = [&](std::int64_t d) { return size_of(d) == 1 ? INT64_MAX : stride_of(d); };
    std::stable_sort(found.order.begin(), found.order.end(),
                     [&](std::int64_t a, std::int64_t b) { return distance(a) > distance(b); });
  }

  grouping& groups = found.groups;
  groups.length = groups.row_stride = static_cast<std::uint64_t>(size_of(axis));
  bool is_outside_axis = false;
  std::int64_t expected = 1;
  for (auto d = found.order.rbegin(); d != found.order.rend(); ++d) {
    if (!is_dense && size_of(*d) != 1 && stride_of(*d) != expected) {
      const bool pads_rows = is_outside_axis && groups.outer == 1 && groups.inner == 1 && stride_of(*d) > expected;
      // CuPy may export a negative stride as a huge positive one.
      if (!pads_rows || stride_of(*d) > max_row_stride) return std::nullopt;
      expected = stride_of(*d);
      groups.row_stride = static_cast<std::uint64_t>(expected);
    }
    expected *= size_of(*d);
    if (*d == axis) {
      is_outside_axis = true;
    } else {
      (is_outside_axis ? groups.outer : groups.inner) *= static_cast<std::uint64_t>(size_of(*d));
    }
  }
  return x.is_aligned() ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace wavesort::python
