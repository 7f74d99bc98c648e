// The request of a selection: which ranks of each group it returns. A rank is an index in the group's stable sorted
// order. The *head* of a group is its first k items in that order.
#pragma once

#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The first `k` ranks, for `top_k`. `k` is one count for all groups, or a count per group on the device.
struct head_request {
  static constexpr bool is_head = true;

  array_extent k;
  bool sorted;

  /// The number of output items per group.
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 width() const { return k.capacity; }

  /// One past the last requested rank, or zero if the group has none of the requested ranks.
  [[nodiscard]] WAVESORT_DEVICE u64 end(u64 group, u64 length) const { return lesser(k.count(group), length); }

  /// Whether a group of this length is guaranteed to fill its part of the output.
  [[nodiscard]] bool is_filled_by(u64 length) const { return !k.is_on_device() && width() <= length; }
};

/// A single rank, for `select_nth`. It is given directly, or as a quantile of the group's length.
struct rank_request {
  static constexpr bool is_head = false;

  u64 rank;
  double quantile;
  bool is_quantile;

  static WAVESORT_HOST_DEVICE u64 width() { return 1; }

  [[nodiscard]] WAVESORT_HOST_DEVICE u64 end(u64 /*group*/, u64 length) const {
    if (!is_quantile || length == 0) return rank < length ? rank + 1 : 0;
    return static_cast<u64>(quantile * static_cast<double>(length - 1)) + 1;
  }

  [[nodiscard]] bool is_filled_by(u64 length) const { return end(0, length) != 0; }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
