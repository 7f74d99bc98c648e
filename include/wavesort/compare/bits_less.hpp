// A comparator for keys that the kernels hold as plain bits, so that a key needs no default constructor.
#pragma once

#include <wavesort/core/blob.hpp>
#include <wavesort/core/functional.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Key, class Less>
struct bits_less {
  Less less;

  WAVESORT_DEVICE bool operator()(const bits_of<Key>& a, const bits_of<Key>& b) {
    Key left = copy_bits<Key>(a);
    Key right = copy_bits<Key>(b);
    return static_cast<bool>(less(left, right));
  }
};

template <class Bits, class Key, class Less>
inline constexpr bool is_trusted_order<Bits, bits_less<Key, Less>> = is_trusted_order<Key, Less>;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
