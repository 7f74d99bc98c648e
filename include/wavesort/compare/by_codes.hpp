// A comparator that orders keys as a radix sort does, for merging runs that a radix sort has sorted.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `Order` is a `key_order`.
template <class Order>
struct by_codes {
  Order order;

  template <class Key>
  WAVESORT_DEVICE bool operator()(const Key& a, const Key& b) const {
    return order(copy_bits<typename Order::bits>(a)) < order(copy_bits<typename Order::bits>(b));
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
