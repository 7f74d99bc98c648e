// Match-any: finds the lanes of a logical warp that hold the same label.
#pragma once

#include <wavesort/warp/shuffle.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

template <class Mask>
WAVESORT_DEVICE unsigned count_lanes(Mask mask) {
  if constexpr (sizeof(Mask) <= 4) return count_ones(mask);
  return static_cast<unsigned>(__popcll(mask));  // NOLINT(readability-redundant-casting): CUDA's gives an int
}

}  // namespace detail

/// Finds which of `Lanes` aligned lanes hold the same label, like CUDA's `__match_any_sync`. The lanes call together.
/// Only the low `Bits` bits of a label are compared, at the cost of one ballot per bit.
template <unsigned Lanes, unsigned Bits = 32>
class warp_match {
  static_assert(detail::is_logical_warp<Lanes>, "wavesort: a logical warp is a power of two, up to the wave size");
  static_assert(Bits >= 1 && Bits <= 64, "wavesort: a label has 1 to 64 bits");

 public:
  /// The lanes that hold one label, the caller among them.
  struct group {
    std::uint64_t lanes;  ///< bit i stands for lane i of the logical warp
    unsigned count;
    unsigned rank;  ///< how many of them come before the caller
  };

  /// Returns the lanes whose label equals the caller's. A lane that is not `valid` matches no lane, not even itself.
  static WAVESORT_DEVICE group peers(std::uint64_t label, bool valid = true) {
    detail::lane_mask same = detail::ballot<Lanes>(valid);
    WAVESORT_UNROLL
    for (unsigned bit = 0; bit < Bits; ++bit) {
      const bool set = (label >> bit & 1) != 0;
      const detail::lane_mask votes = detail::ballot<Lanes>(set);
      same &= set ? votes : ~votes;
    }
    const std::uint64_t lanes = valid ? same : 0;
    const std::uint64_t earlier = lanes & ((std::uint64_t{1} << detail::lane_id() % Lanes) - 1);
    return {lanes, detail::count_lanes(lanes), detail::count_lanes(earlier)};
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE
