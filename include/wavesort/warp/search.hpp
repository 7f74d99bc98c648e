// A k-ary search that the lanes of a logical warp make together.
#pragma once

#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Like `first_where` in core/search.hpp, with one probe per lane in each step. `Lanes` aligned lanes call together,
/// with the same arguments.
template <unsigned Lanes, class Predicate>
WAVESORT_DEVICE u64 lanes_first_where(u64 first, u64 last, Predicate holds) {
  WAVESORT_NO_UNROLL
  while (first < last) {
    const u64 part = ceil_div(last - first, Lanes);
    const bool misses = !holds(lesser(first + (lane_id() % Lanes + 1) * part, last) - 1);
    first = lesser(first + count_lanes(ballot<Lanes>(misses)) * part, last);
    last = lesser(first + part - 1, last);
  }
  return first;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
