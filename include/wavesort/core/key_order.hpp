// `key_order`, the ordering that the radix kernels use: a codec (see core/codec.hpp) restricted to a range of bits.
#pragma once

#include <wavesort/core/codec.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

inline constexpr unsigned radix_bits = 8;
inline constexpr unsigned radix = 1U << radix_bits;

/// Bits [`shift`, `shift + width`) of a code.
struct digit_field {
  unsigned shift;
  unsigned width;
};

template <class Codec>
struct key_order {
  using bits = typename Codec::bits;
  using code = typename Codec::code;
  static constexpr bool safe_on_any_bits = Codec::safe_on_any_bits;

  Codec codec;
  code in_range;  ///< the mask of bits [`begin_bit`, `end_bit`)
  unsigned begin_bit;
  unsigned end_bit;

  /// The key's code, masked to the bit range. Keys compare as these results do.
  WAVESORT_DEVICE code operator()(const bits& key) const { return codec(key) & in_range; }

  WAVESORT_DEVICE unsigned digit(const bits& key, digit_field field) const {
    const unsigned mask = (1U << field.width) - 1;
    if constexpr (std::same_as<Codec, integer_codec<code>>) {
      // Flipping after the shift lets the flip and the mask share one instruction.
      return (static_cast<unsigned>(key >> field.shift) ^ static_cast<unsigned>(codec.flip >> field.shift)) & mask;
    } else {
      return static_cast<unsigned>(codec(key) >> field.shift) & mask;
    }
  }

  /// The digit that ends just below bit `top`. Digits are aligned to the top of the bit range, so only the least
  /// significant one can be narrower than `radix_bits`.
  WAVESORT_HOST_DEVICE digit_field digit_below(unsigned top) const {
    const unsigned width = lesser(top - begin_bit, radix_bits);
    return {top - width, width};
  }

  WAVESORT_DEVICE bool is_whole_key() const { return end_bit - begin_bit == bits_in<code>; }

  /// Whether keys that compare equal are guaranteed to have the same bits.
  WAVESORT_DEVICE bool is_one_to_one() const { return std::same_as<Codec, integer_codec<code>> && is_whole_key(); }

  /// Whether a different bit pattern may have the same code as `key`. Of the two zeros, only -0 is reported.
  WAVESORT_DEVICE bool shares_code([[maybe_unused]] const bits& key) const {
    if constexpr (std::same_as<Codec, float_codec<code>>) {
      return key == top_bit<code> || static_cast<code>(key | top_bit<code>) > codec.nan_threshold;
    } else {
      return !std::same_as<Codec, integer_codec<code>>;
    }
  }

  WAVESORT_HOST_DEVICE unsigned digits() const { return ceil_div(end_bit - begin_bit, radix_bits); }
};

template <class Codec>
WAVESORT_HOST_DEVICE key_order<Codec> make_key_order(Codec codec, radix_order order) {
  using code = typename Codec::code;
  // Every empty range becomes [0, 0), so that no shift is by the code's whole width.
  const auto top = lesser(order.end_bit, Codec::width);
  const unsigned end = order.begin_bit < top ? top : 0;
  const unsigned begin = lesser(order.begin_bit, end);
  return {codec, static_cast<code>(low_bits<code>(end) ^ low_bits<code>(begin)), begin, end};
}

template <radix_key Key>
WAVESORT_HOST_DEVICE key_order<codec_for<Key>> make_key_order(radix_order order) {
  return make_key_order(make_codec<Key>(order), order);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
