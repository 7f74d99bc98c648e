// The segments that the blocks of a selection take, which may overlap.
#pragma once

#include <wavesort/engine/long_groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Where the lists had no room, a launch goes through all the offsets and takes the segments of its own lengths.
template <class Offsets>
struct selected_segments : overlapping_groups {
  Offsets offsets;
  u64 shortest;     ///< that this launch takes
  u64 longest_cut;  ///< that it takes whole, of the segments that should have been cut. Zero if it takes none

  [[nodiscard]] WAVESORT_DEVICE bool takes_cut() const { return longest_cut != 0 && !holds_all(in_chunks); }

  /// Whether the launch for the class `kind` goes by `find`, in place of its list.
  [[nodiscard]] WAVESORT_DEVICE bool searches(unsigned kind) const {
    return takes_cut() || (kind != in_chunks && !holds_all(kind));
  }

  /// Its length is zero unless this launch takes it.
  [[nodiscard]] WAVESORT_DEVICE long_group find(unsigned kind, u64 number) const {
    const u64 length = offsets.length_of(number);
    const unsigned its_kind = class_of(length);
    const bool is_taken =
        length >= shortest && (its_kind == in_chunks ? takes_cut() && length <= longest_cut : its_kind == kind);
    return {number, static_cast<u64>(offsets[number].begin), is_taken ? length : 0, 0};
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
