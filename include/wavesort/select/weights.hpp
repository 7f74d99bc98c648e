// How `top_p` orders and adds its weights. The sums are of integers, so they do not depend on the order of the work.
//
// A weight is its `units` times two to its `scale`. Units are exact up to 24 bits, and a double's are chunked to that.
// Weights of one scale add up in 64 bits. A group's total is in 128 bits, in which its greatest weight's scale is 2^64.
#pragma once

#include <wavesort/core/codec.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Both the order of a query's keys, greatest first, and its measure. It works on bits alone, so denormals and
/// -ffast-math change nothing.
template <float_key Weight>
struct weight_order {
  using bits = unsigned_of_size<sizeof(Weight)>;
  using code = std::conditional_t<(sizeof(Weight) < 4), u32, bits>;
  static constexpr bool takes_any_bits = true;
  static constexpr bool is_weighted = true;
  static constexpr bool is_double = sizeof(Weight) == 8;
  static constexpr unsigned fraction = fraction_bits<Weight>;

  /// That of zero, and of the negative weights and NaNs that count as zero. It is the last.
  static constexpr code zero = low_bits<code>(is_double ? 64 : bits_in<bits> - 1);
  /// With this many bins, the codes of each have one scale.
  static constexpr unsigned scales = is_double ? 2048 : 256;

  /// A double's denormals are normalised, or cutting them to 24 bits could leave nothing.
  WAVESORT_DEVICE code operator()(bits weight) const {
    code magnitude = weight <= infinity_bits<Weight> ? weight : 0;
    if constexpr (is_double) {
      const unsigned shift = excess(fraction + 1, bit_length(magnitude));
      if (magnitude != 0) magnitude = (magnitude << shift) + (code{fraction - shift} << fraction);
    }
    return zero - magnitude;
  }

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
      return magnitude - ((scale(of) - 1) << fraction);
    }
  }
};

/// A float in units of 2^-32, rounded down and clamped to [0, 1]. A NaN is 0. It goes by the bits, since a program may
/// turn off the conversions of 16-bit floats.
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

/// A `p` for all the groups, or one for each on the device.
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

/// The common scale of one group's weights, whose greatest has the code `top`. See `one_scale`.
template <class Order, class Number>
struct group_scale {
  using code = typename Order::code;

  code top;
  const top_fraction<Number>& p;
  u64 group;

  // These shift by halves, since a compiler may shift 128 bits through memory.
  [[nodiscard]] WAVESORT_DEVICE u128 worth(u64 units, code of) const {
    const unsigned down = bits_below_top(of);
    return u128{down == 64 ? 0 : units >> down} << 64 | (down == 0 ? 0 : units << (64 - down));
  }
  [[nodiscard]] WAVESORT_DEVICE u64 whole_units(u128 worth, code of) const {
    const unsigned down = bits_below_top(of);
    return (down == 64 ? 0 : static_cast<u64>(worth >> 64) << down) |
           (down == 0 ? 0 : static_cast<u64>(worth) >> (64 - down));
  }
  [[nodiscard]] WAVESORT_DEVICE u128 wanted_of(u128 total) const { return p.of(total, group); }

  /// A weight too small to register still adds its units, so that a `p` of 1 keeps every positive weight.
  [[nodiscard]] WAVESORT_DEVICE unsigned bits_below_top(code of) const {
    return lesser(excess(Order::scale(top), Order::scale(of)), 64);
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
