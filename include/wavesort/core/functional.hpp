// `less`, `greater`, `plus`, `minimum` and `maximum` for host and device code, and traits of comparators.
#pragma once

#include <wavesort/core/key_traits.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// Maps a float to a signed integer that orders as it does, with both zeros at 0 and every NaN above all numbers. It
/// uses only the bits, so -ffast-math and flushed denormals do not affect it.
template <bool Descending, float_key T>
WAVESORT_HOST_DEVICE constexpr auto ordered_integer(const T& value) {
  using integer = std::conditional_t<sizeof(T) == 8, i64, int>;
  constexpr auto infinity = static_cast<integer>(infinity_bits<T>);
  using narrow = std::make_signed_t<unsigned_of_size<sizeof(T)>>;
  const integer bits = bit_cast<narrow>(value);  // NOLINT(*-signed-char-misuse,modernize-use-auto): it widens
  // Masking off the sign instead crashes the AMD backend of clang 22.
  const integer number = bits < 0 ? ~(infinity | (infinity - 1)) - bits : bits;
  const bool is_nan = has_unsigned_zero<T> ? bits == -infinity - 1 : number > infinity || number < -infinity;
  return is_nan ? infinity + 1 : Descending ? -number : number;
}

template <class A, class B>
concept compared_as_floats = std::is_arithmetic_v<A> && std::is_arithmetic_v<B> && float_key<std::common_type_t<A, B>>;

/// `a < b`, or `a > b`, except that NaNs are equal to each other and come after every number.
template <bool Descending, class A, class B>
WAVESORT_HOST_DEVICE constexpr bool precedes(const A& a, const B& b) {
  if constexpr (float_key<A> && std::same_as<A, B>) {
    if constexpr (requires { number_precedes(a, b, Descending); }) {
      if (!is_constant_evaluated()) return number_precedes(a, b, Descending);
    }
    return ordered_integer<Descending>(a) < ordered_integer<Descending>(b);
  } else if constexpr (compared_as_floats<A, B>) {
    return precedes<Descending>(static_cast<decltype(a + b)>(a), static_cast<decltype(a + b)>(b));
  } else if constexpr (Descending) {
    return a > b;
  } else {
    return a < b;
  }
}

}  // namespace detail

/// `a < b`, extended to a strict weak order on floats: -0 equals +0, and all NaNs are equal and come last.
template <class T = void>
struct less {
  WAVESORT_HOST_DEVICE constexpr bool operator()(const T& a, const T& b) const { return detail::precedes<false>(a, b); }
};

template <>
struct less<void> {
  template <class A, class B>
  WAVESORT_HOST_DEVICE constexpr bool operator()(const A& a, const B& b) const {
    return detail::precedes<false>(a, b);
  }
};

/// `a > b`, extended to a strict weak order on floats: -0 equals +0, and all NaNs are equal and come last.
template <class T = void>
struct greater {
  WAVESORT_HOST_DEVICE constexpr bool operator()(const T& a, const T& b) const { return detail::precedes<true>(a, b); }
};

template <>
struct greater<void> {
  template <class A, class B>
  WAVESORT_HOST_DEVICE constexpr bool operator()(const A& a, const B& b) const {
    return detail::precedes<true>(a, b);
  }
};

template <class T = void>
struct plus {
  WAVESORT_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const { return static_cast<T>(a + b); }
};

template <>
struct plus<void> {
  template <class A, class B>
  WAVESORT_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    return a + b;
  }
};

namespace detail {

template <bool Descending, class T>
struct first_of {
  WAVESORT_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    return precedes<Descending>(b, a) ? b : a;
  }
};

template <bool Descending>
struct first_of<Descending, void> {
  template <class A, class B>
  WAVESORT_HOST_DEVICE constexpr std::common_type_t<A, B> operator()(const A& a, const B& b) const {
    return first_of<Descending, std::common_type_t<A, B>>{}(a, b);
  }
};

}  // namespace detail

/// Returns the lesser operand, or the left one if they are equal. A NaN loses to any number.
template <class T = void>
struct minimum : detail::first_of<false, T> {};

/// Returns the greater operand, or the left one if they are equal. A NaN loses to any number.
template <class T = void>
struct maximum : detail::first_of<true, T> {};

namespace detail {

template <class Op, class T>
concept sum_of = std::same_as<Op, plus<>> || std::same_as<Op, plus<T>>;

/// The comparator for internal keys that are all distinct. Without ties, `!(a < b)` implies `b < a`, which saves a
/// comparison.
struct distinct_less {
  template <class T>
  WAVESORT_DEVICE bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

template <class Key, class Less>
concept natural_order = std::same_as<Less, less<>> || std::same_as<Less, less<Key>> || std::same_as<Less, greater<>> ||
                        std::same_as<Less, greater<Key>>;

/// Whether `Less` is *trusted*: known to be a strict weak order on every bit pattern. An untrusted comparator may
/// return anything, even different results for the same keys, and a sort must still lose no item.
template <class Key, class Less>
inline constexpr bool is_trusted_order =
    std::same_as<Less, distinct_less> || (natural_order<Key, Less> && built_in_key<Key>);

/// Whether keys that compare equal have identical bits. If so, and there are no values, stability cannot be observed.
template <class Key, class Less>
concept ties_are_identical = std::integral<Key> && natural_order<Key, Less>;

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
