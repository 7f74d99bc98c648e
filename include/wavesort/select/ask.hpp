// Which places of a group's stable order a selection asks for.
#pragma once

#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The first `k` places, for `top_k`. `k` may have a count for each group.
struct head_ask {
  static constexpr bool is_head = true;

  array_extent k;
  bool sorted;

  /// The items that each group has in the output.
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 width() const { return k.capacity; }

  /// One past the last place that is asked for, or zero if the group has none of them.
  [[nodiscard]] WAVESORT_DEVICE u64 end(u64 group, u64 length) const { return lesser(k.count(group), length); }

  /// Whether a group of this length is sure to fill its part of the output.
  [[nodiscard]] bool is_filled_by(u64 length) const { return !k.is_on_device() && width() <= length; }
};

/// One place, for `select_nth`.
struct rank_ask {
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
