// Prefix scan across the lanes of a logical warp.
#pragma once

#include <wavesort/core/functional.hpp>
#include <wavesort/warp/shuffle.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Scans one item per lane over `Lanes` aligned lanes, which call together. `op` must be associative, and need not be
/// commutative: its left operand is always the earlier one.
template <detail::plain_data T, unsigned Lanes>
class warp_scan {
  static_assert(detail::is_logical_warp<Lanes>, "wavesort: a logical warp is a power of two, up to the wave size");

 public:
  /// Returns the combination of the items of lanes 0 to this one.
  template <class Op = plus<>>
  static WAVESORT_DEVICE T inclusive(T item, Op op = {}) {
    if constexpr (std::same_as<T, detail::u32> && detail::sum_of<Op, T> && Lanes == wave_size) {
      return detail::wave_inclusive_sum(item);
    } else {
      WAVESORT_UNROLL
      for (unsigned delta = 1; delta < Lanes; delta *= 2) {
        const T below = detail::shuffle_item_up<Lanes>(item, delta);
        if (lane() >= delta) item = static_cast<T>(op(below, item));
      }
      return item;
    }
  }

  /// Returns the combination of `init` and the items of the lanes before this one.
  template <class Op = plus<>>
  static WAVESORT_DEVICE T exclusive(T item, T init, Op op = {}) {
    const T below = detail::shuffle_item_up<Lanes>(inclusive(item, op), 1);
    return lane() == 0 ? init : static_cast<T>(op(init, below));
  }

  /// Returns the combination of all the lanes' items, in every lane.
  template <class Op = plus<>>
  static WAVESORT_DEVICE T total(T item, Op op = {}) {
    return detail::shuffle_item<Lanes>(inclusive(item, op), Lanes - 1);
  }

 private:
  static WAVESORT_DEVICE unsigned lane() { return detail::lane_id() % Lanes; }
};

}  // namespace wavesort::inline WAVESORT_RELEASE
