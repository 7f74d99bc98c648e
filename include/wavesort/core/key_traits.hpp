// Which types are keys, and the unsigned code that orders each.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Specialise this to make a trivially copyable type a key:
///
///     template <> struct wavesort::key_traits<cell> {
///       __host__ __device__ static std::uint64_t encode(const cell& key);
///     };
///
/// `encode` returns an unsigned integer of 8 to 128 bits that orders as the keys should. Keys with one code are equal.
/// It needs no inverse, because a sort moves the original bits.
template <class Key>
struct key_traits {};

/// Where NaNs go. `last` and `first` treat them all as equal, and hold in either direction. `greatest` treats them
/// all as one value above infinity.
enum class nan_order : std::uint8_t { last, first, by_bits, greatest };

namespace detail {

template <class T>
concept unsigned_code = (std::unsigned_integral<T> && !std::same_as<T, bool>) || std::same_as<T, u128>;

template <class Key>
concept user_key = trivially_copyable<Key> && requires(const Key& key) {
  { key_traits<Key>::encode(key) } -> unsigned_code;
};

template <class Key>
concept integer_key = std::integral<Key> || std::same_as<Key, i128> || std::same_as<Key, u128>;

/// The bits of a floating-point type's +infinity, and zero for other types.
template <class Key>
inline constexpr u64 infinity_bits = std::same_as<Key, bfloat16> || is_other_bfloat16<Key> ? 0x7f80 : 0;
template <>
inline constexpr u64 infinity_bits<float> = 0x7f80'0000;
template <>
inline constexpr u64 infinity_bits<double> = 0x7ff0'0000'0000'0000;
template <>
inline constexpr u64 infinity_bits<half> = 0x7c00;

template <class Key>
concept float_key = infinity_bits<Key> != 0;

}  // namespace detail

/// `bool`, an integer of 8 to 128 bits, `float`, `double`, half, bfloat16, or a type with `key_traits`.
template <class Key>
concept radix_key = detail::user_key<Key> || detail::integer_key<Key> || detail::float_key<Key>;

}  // namespace wavesort::inline WAVESORT_RELEASE
