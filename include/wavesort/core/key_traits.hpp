// Which types can be the keys of a radix sort, and `key_traits`, which adds a user's type to them.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Specialise this to make a type of plain data a key:
///
///     template <> struct wavesort::key_traits<cell> {
///       __host__ __device__ static std::uint64_t encode(const cell& key);
///     };
///
/// `encode` returns an integer or a float that orders as the keys should. Keys with one code are equal.
/// It needs no inverse, because a sort moves the original bits.
template <class Key>
struct key_traits {};

/// Where NaNs are sorted. `last` and `first` treat all NaNs as equal, and apply in either direction. `greatest` treats
/// them as one value above infinity. `by_bits` orders them by their bits, as CUB does, so a NaN with its sign bit set
/// is below -infinity, and any other is above +infinity.
enum class nan_order : std::uint8_t { last, first, by_bits, greatest };

namespace detail {

template <class Key>
concept integer_key = std::integral<Key> || std::same_as<Key, i128> || std::same_as<Key, u128>;

template <class Key>
concept float_key = infinity_bits<Key> != 0;

template <class Key>
concept built_in_key = integer_key<Key> || float_key<Key>;

template <class Key>
concept user_key = plain_data<Key> && requires(const Key& key) {
  { key_traits<Key>::encode(key) } -> built_in_key;
};

}  // namespace detail

/// `bool`, an integer of 8 to 128 bits, a float of 8 to 64 bits, or a type with `key_traits`.
template <class Key>
concept radix_key = detail::user_key<Key> || detail::built_in_key<Key>;

}  // namespace wavesort::inline WAVESORT_RELEASE
