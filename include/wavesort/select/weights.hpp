// How `top_p` orders and adds its weights. All sums are of integers, so they do not depend on the order of addition.
//
// A weight is proportional to `units` * 2^`scale`, where `units` is its significand. Significands of up to 24 bits are
// exact, and that of a double is truncated to 24 bits. Weights of the same scale are added in 64 bits. A group's total
// is a 128-bit fixed-point number, in which one unit of the group's greatest weight is 2^64.
#pragma once

#include <wavesort/core/codec.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Serves as both the order of the weights, greatest first, and their measure (see select/radix_select.hpp). It uses
/// only integer operations, so flushing of denormals and -ffast-math do not affect it.
template <float_key Weight>
struct weight_order {
  using bits = unsigned_of_size<sizeof(Weight)>;
  using code = std::conditional_t<(sizeof(Weight) < 4), u32, bits>;
  static constexpr bool safe_on_any_bits = true;
  static constexpr bool is_weighted = true;
  static constexpr bool is_double = sizeof(Weight) == 8;
  static constexpr unsigned fraction = fraction_bits<Weight>;

  /// The code of zero, and of the negative weights and NaNs, which count as zero. It is the greatest code.
  static constexpr code zero = low_bits<code>(is_double ? 64 : bits_in<bits> - 1);
  /// If the first histogram has at least this many bins, all the codes in a bin have the same scale.
  static constexpr unsigned scales = is_double ? 2048 : 256;

  /// Denormal doubles are normalised, because truncating them to 24 bits could otherwise leave zero.
  WAVESORT_DEVICE code operator()(bits weight) const {
    constexpr auto infinity = static_cast<code>(infinity_bits<Weight>);
    code magnitude = infinity - lesser(infinity - weight, infinity);  // zero if the subtraction wraps around
    if constexpr (is_double) {
      const unsigned shift = excess(fraction + 1, bit_length(magnitude));
      if (magnitude != 0) magnitude = (magnitude << shift) + (code{fraction - shift} << fraction);
    }
    return zero - magnitude;
  }

  /// The biased exponent. For doubles, two neighbouring exponents share a scale, and `units` doubles to compensate.
  static WAVESORT_DEVICE unsigned scale(code of) {
    const auto exponent = static_cast<unsigned>((zero - of) >> fraction);
    return is_double ? exponent & ~1U : larger(exponent, 1);
  }

  static WAVESORT_DEVICE u32 units(code of) {
    const code magnitude = zero - of;
    if constexpr (is_double) {
      const u32 leading = static_cast<u32>(magnitude >> (fraction - 23)) & 0x7f'ffff;
      return magnitude == 0 ? 0 : (leading | 1U << 23) << (magnitude >> fraction & 1);
    } else {
      // A denormal has no leading one, and is less than any significand that has. With one constant in a register,
      // the mask and the leading one take a single instruction.
      return lesser(magnitude, (magnitude & low_bits<code>(fraction)) | opaque(1U << fraction));
    }
  }
};

/// Converts a float to units of 2^-32, rounded down and clamped to [0, 1]. A NaN becomes 0. It works on the bits,
/// because a program may disable the conversions of 16-bit floats.
template <class Number>
WAVESORT_DEVICE u64 fixed_point_fraction(const Number& number) {
  constexpr unsigned fraction = fraction_bits<Number>;
  constexpr auto bias = static_cast<unsigned>(infinity_bits<Number> >> fraction) / 2;
  const u64 bits = copy_bits<unsigned_of_size<sizeof(Number)>>(number);
  if (bits > infinity_bits<Number>) return 0;
  if (bits >> fraction >= bias) return u64{1} << 32;
  const auto exponent = static_cast<unsigned>(larger(bits >> fraction, 1));
  const u64 significand = bits - (u64{exponent - 1} << fraction);
  return significand << (62 - fraction) >> lesser(30 + bias - exponent, 63);
}

/// One `p` for all the groups, or one per group in device memory.
template <class Number>
struct top_fraction {
  double for_all;
  const Number* for_each;

  /// `p` times the total, rounded up and at least one.
  [[nodiscard]] WAVESORT_DEVICE u128 of(u128 total, u64 group) const {
    const u64 p = for_each != nullptr ? fixed_point_fraction(for_each[group]) : fixed_point_fraction(for_all);
    if (p >> 32 != 0) return larger(total, 1);
    const auto part = static_cast<u32>(p);
    return larger((total >> 32) * part + ceil_div(u64{static_cast<u32>(total)} * part, u64{1} << 32), 1);
  }
};

/// Converts between the units of a bin and the 128-bit units of a group whose greatest weight has the code `top`. It
/// has the interface of `identity_scale` in select/radix_select.hpp.
template <class Order, class Number>
struct group_scale {
  using code = typename Order::code;

  code top;
  const top_fraction<Number>& p;
  u64 group;

  // These two functions shift the 64-bit halves separately, because a compiler may do a 128-bit shift through memory.
  [[nodiscard]] WAVESORT_DEVICE u128 to_common_units(u64 units, code of) const {
    const unsigned down = bits_below_top(of);
    return u128{down == 64 ? 0 : units >> down} << 64 | (down == 0 ? 0 : units << (64 - down));
  }
  [[nodiscard]] WAVESORT_DEVICE u64 to_bin_units(u128 amount, code of) const {
    const unsigned down = bits_below_top(of);
    return (down == 64 ? 0 : static_cast<u64>(amount >> 64) << down) |
           (down == 0 ? 0 : static_cast<u64>(amount) >> (64 - down));
  }
  [[nodiscard]] WAVESORT_DEVICE u128 wanted_of(u128 total) const { return p.of(total, group); }

  /// The shift is capped at 64, so even the smallest weights add their units, and a `p` of 1 keeps every positive
  /// weight.
  [[nodiscard]] WAVESORT_DEVICE unsigned bits_below_top(code of) const {
    return lesser(excess(Order::scale(top), Order::scale(of)), 64);
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
