// The lines along an axis as rows, for the algorithms that work on transposed lines.
#pragma once

#include <wavesort/engine/groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The groups once they are transposed. If `inner` is 1, they lie so already.
const auto& as_rows(const auto& groups) { return groups; }
inline equal_rows as_rows(const axis_lines& lines) {
  return {{lines.count, lines.length, lines.in_stride, lines.out_stride, lines.length_limit}};
}

template <class Groups>
using rows_of = std::conditional_t<std::same_as<Groups, axis_lines>, equal_rows, Groups>;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
