// Which places of a group's stable order a selection asks for.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

struct ask {
  enum kind : u32 { head, at_rank, at_quantile };

  kind what;
  u32 sorted;  ///< whether a head must be in order
  u64 number;  ///< the length of the head, or the rank
  double quantile = 0;

  /// The items that each group has in the output.
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 width() const { return what == head ? number : 1; }

  /// One past the last place that is asked for, or zero if the group has none of them.
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 end(u64 length) const {
    if (what == head || length == 0) return lesser(number, length);
    if (what == at_rank) return number < length ? number + 1 : 0;
    return static_cast<u64>(quantile * static_cast<double>(length - 1)) + 1;
  }

  /// How many places the group has, which are the last before `end`.
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 found(u64 length) const { return lesser(end(length), width()); }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
