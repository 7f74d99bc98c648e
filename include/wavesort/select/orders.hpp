// Cheaper forms of a key's order (core/key_order.hpp). A selection does little more than compute the code of every key,
// so the cost of that matters.
#pragma once

#include <wavesort/core/key_order.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Order>
struct same_order {
  using order = Order;

  static Order of(const Order& same) { return same; }
};

/// Converts an order and its keys to a form that is cheap to compute. This general case changes nothing.
template <class Order>
struct widened : same_order<Order> {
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

/// Converts an order without a bit range to one that compares keys in the same way, but need not give the same codes.
template <class Order>
struct whole_key_order : same_order<Order> {};

/// Orders floats in half the instructions of `float_codec`. A float's sign and magnitude become a two's complement
/// integer, in which the two zeros are equal. Adding the greatest magnitude of a number moves the NaNs of both signs
/// above all the numbers, where one minimum merges them. One multiply-add then gives the direction and the NaN order.
template <class Code>
struct float_order {
  using code = Code;
  static constexpr Code in_range = ~Code{0};

  Code infinity;
  Code step;
  Code offset;

  WAVESORT_DEVICE Code operator()(Code key) const {
    const auto sign = static_cast<Code>(static_cast<std::make_signed_t<Code>>(key) >> (bits_in<Code> - 1));
    const Code number = (key ^ (sign & ~top_bit<Code>)) - sign;
    return lesser(number + infinity, 2 * infinity + 1) * step + offset;
  }

  /// Recovers the key from its code. Returns false for zeros and NaNs, which share their codes.
  WAVESORT_DEVICE bool decode(Code of, Code& key) const {
    const Code shifted = (of - offset) * step;
    key = shifted < infinity ? (infinity - shifted) | top_bit<Code> : shifted - infinity;
    return shifted != infinity && shifted <= 2 * infinity;
  }
};

template <class Code>
struct whole_key_order<key_order<float_codec<Code>>> {
  using order = float_order<Code>;

  static order of(const key_order<float_codec<Code>>& given) {
    const Code infinity = given.codec.nan_threshold & ~top_bit<Code>;
    const Code step = given.codec.flip | 1;
    // With `nan_order::by_bits`, `infinity` is the greatest magnitude, so no key is merged and `nan_code` is never
    // produced.
    return {infinity, step, given.codec.nan_code - (2 * infinity + 1) * step};
  }
};

/// Computes the codes of `Order`'s keys by widening each key and applying `Wide` to it.
template <class Order, class Wide = typename widened<Order>::order>
struct wide_order {
  using bits = typename Order::bits;
  using code = typename Wide::code;
  static constexpr bool safe_on_any_bits = Order::safe_on_any_bits;

  Wide wide;

  WAVESORT_DEVICE code operator()(const bits& key) const { return wide(widened<Order>::key_of(key)); }

  /// Returns whether it could recover the key from its code.
  WAVESORT_DEVICE bool decode([[maybe_unused]] code of, [[maybe_unused]] bits& key) const {
    if constexpr (std::same_as<Wide, float_order<code>>) {
      code wide_key = 0;
      const bool is_unique = wide.decode(of, wide_key);
      key = static_cast<bits>(wide_key >> (bits_in<code> - bits_in<bits>));
      return is_unique;
    } else {
      return false;
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
