// Cheaper forms of a key's order (core/key_order.hpp). A selection does little more than compute the code of every key,
// so the cost of that matters.
#pragma once

#include <wavesort/core/key_order.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Converts an order and its keys to a form that is cheap to compute. This general case changes nothing.
template <class Order>
struct widened {
  using order = Order;

  static Order of(const Order& narrow) { return narrow; }
  static WAVESORT_DEVICE typename Order::bits key_of(const typename Order::bits& key) { return key; }
};

/// Floats of under 32 bits are shifted to the top of a 32-bit word. Otherwise every operation of their codec would need
/// a mask.
template <class Bits>
  requires(sizeof(Bits) < sizeof(u32))
struct widened<key_order<float_codec<Bits>>> {
  using order = key_order<float_codec<u32>>;
  static constexpr unsigned shift = bits_in<u32> - bits_in<Bits>;

  static order of(const key_order<float_codec<Bits>>& narrow) {
    const auto filled = [](Bits all_or_none) { return all_or_none != 0 ? ~u32{0} : 0; };
    return {{filled(narrow.codec.flip), key_of(narrow.codec.nan_threshold), filled(narrow.codec.nan_code)},
            key_of(narrow.in_range),
            narrow.begin_bit + shift,
            narrow.end_bit + shift};
  }
  static WAVESORT_HOST_DEVICE u32 key_of(Bits key) { return u32{key} << shift; }
};

/// Computes the codes of `Order`'s keys by widening each key and applying `Wide` to it.
template <class Order, class Wide = typename widened<Order>::order>
struct wide_order {
  using bits = typename Order::bits;
  using code = typename Wide::code;
  static constexpr bool safe_on_any_bits = Order::safe_on_any_bits;

  Wide wide;

  WAVESORT_DEVICE code operator()(const bits& key) const { return wide(widened<Order>::key_of(key)); }
};

/// An order of whole keys that is cheaper to compute than `Order`, because it may give different codes to keys that
/// `Order` treats as equal. A key that comes first in this order also comes first, or ties for first, in `Order`.
/// `exact` converts a rough code to the key's code in `Order`.
template <class Order>
struct rough_order {
  using code = typename Order::code;

  Order order;

  WAVESORT_DEVICE code operator()(const typename Order::bits& key) const { return order(key); }
  static WAVESORT_DEVICE code exact(code rough) { return rough; }
};

/// For floats, the rough order does not merge the two zeros or the NaNs. The codes are rotated so that the NaNs of both
/// signs lie at the same end.
template <class Code>
struct rough_order<key_order<float_codec<Code>>> {
  using code = Code;

  key_order<float_codec<Code>> order;

  WAVESORT_DEVICE Code operator()(Code key) const {
    return (key ^ flips_for(key >= top_bit<Code>) ^ order.codec.flip) + rotation();
  }

  [[nodiscard]] WAVESORT_DEVICE Code exact(Code rough) const {
    const Code ascending = (rough - rotation()) ^ order.codec.flip;
    return order(ascending ^ flips_for(ascending < top_bit<Code>));
  }

  static WAVESORT_DEVICE Code flips_for(bool is_negative) { return (Code{0} - Code{is_negative}) | top_bit<Code>; }

  [[nodiscard]] WAVESORT_DEVICE Code rotation() const {
    const Code nans_of_one_sign = ~order.codec.nan_threshold;
    return order.codec.nan_code == 0 ? nans_of_one_sign : 0 - nans_of_one_sign;
  }
};

/// The order of the stored maxima of select/maxima.hpp. They are rough codes, stored in words of type `Code`.
template <class Rough, class Code>
struct maxima_order {
  using bits = Code;
  using code = Code;
  static constexpr bool safe_on_any_bits = true;

  Rough rough;

  WAVESORT_DEVICE Code operator()(Code stored) const { return rough.exact(static_cast<typename Rough::code>(stored)); }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
