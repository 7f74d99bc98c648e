// The key codec. Direction, bit range and NaN order are data in it, so they cost no kernels.
#pragma once

#include <wavesort/core/blob.hpp>
#include <wavesort/core/key_traits.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// As an `end_bit`: the whole key.
inline constexpr unsigned all_bits = ~0U;

/// An order of radix keys: by bits [`begin_bit`, `end_bit`) of their codes.
struct radix_order {
  bool descending = false;
  unsigned begin_bit = 0;
  unsigned end_bit = all_bits;
  nan_order nans = nan_order::by_bits;
};

namespace detail {

template <class Code>
inline constexpr Code top_bit = static_cast<Code>(Code{1} << (bits_in<Code> - 1));

template <class Code>
WAVESORT_HOST_DEVICE constexpr Code low_bits(unsigned count) {
  return static_cast<Code>(count >= bits_in<Code> ? ~Code{0} : (Code{1} << count) - 1);
}

/// Serves signed and unsigned integers alike: the sign is one more bit to flip.
template <class Code>
struct integer_codec {
  using bits = Code;
  using code = Code;
  static constexpr bool takes_any_bits = true;
  Code flip;

  WAVESORT_HOST_DEVICE Code operator()(Code key) const { return key ^ flip; }
};

/// Works on bits alone, so denormals and -ffast-math change nothing.
template <class Code>
struct float_codec {
  using bits = Code;
  using code = Code;
  static constexpr bool takes_any_bits = true;
  Code flip;
  Code most_ordinary;  ///< a key that is above this with its sign bit set gets `nan_code`
  Code nan_code;

  WAVESORT_HOST_DEVICE Code operator()(Code key) const {
    constexpr Code sign = top_bit<Code>;
    const auto negative = static_cast<Code>(key | sign);
    const auto mask = static_cast<Code>(key > sign ? ~flip : flip);  // -0 takes the side of +0
    return negative > most_ordinary ? nan_code : static_cast<Code>(negative ^ mask);
  }
};

template <class Key>
struct user_codec {
  using bits = bits_of<Key>;
  using code = unsigned_of_size<sizeof(key_traits<Key>::encode(std::declval<const Key&>()))>;
  static constexpr bool takes_any_bits = false;
  code flip;

  WAVESORT_DEVICE code operator()(const bits& key) const {
    return static_cast<code>(key_traits<Key>::encode(copy_bits<Key>(key)) ^ flip);
  }
};

template <radix_key Key>
using codec_for = std::conditional_t<user_key<Key>, user_codec<Key>,
                                     std::conditional_t<float_key<Key>, float_codec<unsigned_of_size<sizeof(Key)>>,
                                                        integer_codec<unsigned_of_size<sizeof(Key)>>>>;

/// The width of a key's code, which is where its bit range ends by default.
template <class Key>
inline constexpr unsigned key_bits = bits_in<Key>;
template <user_key Key>
inline constexpr unsigned key_bits<Key> = bits_in<typename user_codec<Key>::code>;

inline constexpr unsigned radix_bits = 8;
inline constexpr unsigned radix = 1U << radix_bits;

/// Bits [`shift`, `shift + width`) of a code.
struct digit_place {
  unsigned shift;
  unsigned width;
};

template <class Codec>
struct key_order {
  using bits = typename Codec::bits;
  using code = typename Codec::code;
  static constexpr bool takes_any_bits = Codec::takes_any_bits;

  Codec codec;
  code in_range;
  unsigned begin_bit;
  unsigned end_bit;

  /// Keys compare as these do.
  WAVESORT_DEVICE code operator()(const bits& key) const { return codec(key) & in_range; }

  WAVESORT_DEVICE unsigned digit(const bits& key, digit_place place) const {
    const unsigned mask = (1U << place.width) - 1;
    if constexpr (std::same_as<Codec, integer_codec<code>>) {
      // Flipping after the shift shares an instruction with the mask.
      return (static_cast<unsigned>(key >> place.shift) ^ static_cast<unsigned>(codec.flip >> place.shift)) & mask;
    } else {
      return static_cast<unsigned>(codec(key) >> place.shift) & mask;
    }
  }

  /// Digits are cut from the top of the range down, so only the least significant one can be short.
  WAVESORT_HOST_DEVICE digit_place digit_below(unsigned top) const {
    const unsigned width = lesser(top - begin_bit, radix_bits);
    return {top - width, width};
  }

  WAVESORT_DEVICE bool is_whole_key() const { return end_bit - begin_bit == bits_in<code>; }

  /// Whether keys that compare equal are sure to have the same bits.
  WAVESORT_DEVICE bool is_one_to_one() const { return std::same_as<Codec, integer_codec<code>> && is_whole_key(); }

  /// Whether `key` may have the code of other bits. Of the two zeros, only the negative one is said to.
  WAVESORT_DEVICE bool shares_code([[maybe_unused]] const bits& key) const {
    if constexpr (std::same_as<Codec, float_codec<code>>) {
      return key == top_bit<code> || static_cast<code>(key | top_bit<code>) > codec.most_ordinary;
    } else {
      return !std::same_as<Codec, integer_codec<code>>;
    }
  }

  WAVESORT_HOST_DEVICE unsigned digits() const { return ceil_div(end_bit - begin_bit, radix_bits); }
};

template <radix_key Key>
WAVESORT_HOST_DEVICE key_order<codec_for<Key>> make_key_order(radix_order order) {
  using code = typename codec_for<Key>::code;
  constexpr auto ones = static_cast<code>(~code{0});
  codec_for<Key> codec{};
  codec.flip = order.descending ? ones : code{0};
  if constexpr (!user_key<Key> && float_key<Key>) {
    codec.most_ordinary =
        order.nans == nan_order::by_bits ? ones : static_cast<code>(infinity_bits<Key> | top_bit<code>);
    const bool nans_first = order.nans == nan_order::first || (order.nans == nan_order::greatest && order.descending);
    codec.nan_code = nans_first ? code{0} : ones;
  } else if constexpr (!user_key<Key> && (std::is_signed_v<Key> || std::same_as<Key, i128>)) {
    codec.flip ^= top_bit<code>;
  }
  // Every empty range becomes [0, 0), so that no shift is by the code's whole width.
  const auto top = lesser(order.end_bit, bits_in<code>);
  const unsigned end = order.begin_bit < top ? top : 0;
  const unsigned begin = lesser(order.begin_bit, end);
  return {codec, static_cast<code>(low_bits<code>(end) ^ low_bits<code>(begin)), begin, end};
}

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
