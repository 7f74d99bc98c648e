// What the scalar and the vector unit have in common.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "wave.hpp"

namespace wavesort::interpreter {

template <class T>
concept floating = std::is_floating_point_v<T> || std::same_as<T, f16>;

/// The registers that hold a `T`.
template <class T>
using bits_for = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
T value_of(u64 bits) {
  if constexpr (floating<T>) {
    return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 2, u16, bits_for<T>>>(bits));
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
bits_for<T> bits_of(T value) {
  if constexpr (sizeof(T) == 1) {
    return value ? 1 : 0;
  } else {
    return std::bit_cast<std::conditional_t<sizeof(T) == 2, u16, bits_for<T>>>(value);
  }
}

/// "u32", "i16" or "f64", as mnemonics end.
template <class T>
std::string suffix_of() {
  return (floating<T> ? "_f" : std::is_signed_v<T> ? "_i" : "_u") + std::to_string(8 * sizeof(T));
}

template <class T>
int leading_zeros(T bits) {
  return bits != 0 ? std::countl_zero(bits) : -1;
}

template <class T>
int trailing_zeros(T bits) {
  return bits != 0 ? std::countr_zero(bits) : -1;
}

inline int leading_sign_bits(i32 value) { return leading_zeros(static_cast<u32>(value < 0 ? ~value : value)); }

template <class T>
bool is_nan(T value) {
  return std::isnan(static_cast<double>(value));
}

/// Rounds toward zero and saturates. A NaN gives zero.
template <class Integer>
Integer to_integer(double value) {
  using limits = std::numeric_limits<Integer>;
  return is_nan(value) ? 0 : static_cast<Integer>(std::clamp<double>(value, limits::min(), limits::max()));
}

/// `width` bits from `offset`, extended by the sign of `T`.
template <class T>
T field_of(T value, u32 offset, u32 width) {
  constexpr u32 all = 8 * sizeof(T);
  if (width == 0) return 0;
  value >>= offset;
  return width >= all ? value : static_cast<T>(bits_of(value) << (all - width)) >> (all - width);
}

/// Calls `add(name, comparison)` for each comparison of two `T`s.
template <class T, class Add>
void for_comparisons(Add add) {
  add("lt", [](T a, T b) { return a < b; });
  add("le", [](T a, T b) { return a <= b; });
  add("gt", [](T a, T b) { return a > b; });
  add("ge", [](T a, T b) { return a >= b; });
  add("eq", [](T a, T b) { return a == b; });
  add("lg", [](T a, T b) { return a < b || a > b; });
  if constexpr (floating<T>) {
    add("nlt", [](T a, T b) { return !(a < b); });
    add("nle", [](T a, T b) { return !(a <= b); });
    add("ngt", [](T a, T b) { return !(a > b); });
    add("nge", [](T a, T b) { return !(a >= b); });
    add("neq", [](T a, T b) { return a != b; });
    add("nlg", [](T a, T b) { return !(a < b) && !(a > b); });
    add("o", [](T a, T b) { return !is_nan(a) && !is_nan(b); });
    add("u", [](T a, T b) { return is_nan(a) || is_nan(b); });
  } else {
    add("ne", [](T a, T b) { return a != b; });
  }
}

}  // namespace wavesort::interpreter
