// Codecs, which do what CUB calls bit twiddling: they turn the bits of a key into its *code*, an unsigned integer that
// orders as the key does. The direction and the NaN order are run-time members, so they need no extra kernels.
//
// Every codec has the types `bits` and `code`, and the code's `width` in bits. `safe_on_any_bits` says that the codec
// calls no user code, and so may be applied to bits that are not a key, such as the padding of a partial tile.
#pragma once

#include <wavesort/core/blob.hpp>
#include <wavesort/core/key_traits.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Pass this as `end_bit` to sort up to the key's most significant bit.
inline constexpr unsigned all_bits = ~0U;

/// How a radix sort orders keys. It compares only bits [`begin_bit`, `end_bit`) of their codes.
struct radix_order {
  bool descending = false;
  unsigned begin_bit = 0;
  unsigned end_bit = all_bits;
  nan_order nans = nan_order::by_bits;
};

namespace detail {

template <class Code>
inline constexpr Code top_bit = static_cast<Code>(Code{1} << (bits_in<Code> - 1));

/// For signed and unsigned integers. `flip` inverts every bit for a descending order, and toggles a signed key's sign
/// bit.
template <class Code>
struct integer_codec {
  using bits = Code;
  using code = Code;
  static constexpr unsigned width = bits_in<Code>;
  static constexpr bool safe_on_any_bits = true;
  Code flip;

  WAVESORT_HOST_DEVICE Code operator()(Code key) const { return key ^ flip; }
};

/// Uses only integer operations, so flushed denormals and -ffast-math do not affect it. -0 and +0 get the same code.
template <class Code>
struct float_codec {
  using bits = Code;
  using code = Code;
  static constexpr unsigned width = bits_in<Code>;
  static constexpr bool safe_on_any_bits = true;
  Code flip;
  Code nan_threshold;  ///< a key gets `nan_code` if `key | sign` is greater than this
  Code nan_code;

  WAVESORT_HOST_DEVICE Code operator()(Code key) const {
    constexpr Code sign = top_bit<Code>;
    const auto negative = static_cast<Code>(key | sign);
    const auto mask = static_cast<Code>(key > sign ? ~flip : flip);  // -0 is treated as +0
    return negative > nan_threshold ? nan_code : static_cast<Code>(negative ^ mask);
  }
};

/// For an 8-bit float that `has_unsigned_zero`. Its 255 numbers and its one NaN use all 256 codes, so the numbers'
/// codes move up by one when the NaN is to come first.
struct unsigned_zero_codec {
  using bits = u8;
  using code = u8;
  static constexpr unsigned width = 8;
  static constexpr bool safe_on_any_bits = true;

  u8 flip;
  u8 code_of_zero;

  WAVESORT_HOST_DEVICE u8 operator()(u8 key) const {
    const int number = key > top_bit<u8> ? top_bit<u8> - key : key;
    return static_cast<u8>(code_of_zero + (flip != 0 ? -number : number));
  }
};

template <class Key>
using built_in_codec = std::conditional_t<has_unsigned_zero<Key>, unsigned_zero_codec,
                                          std::conditional_t<float_key<Key>, float_codec<unsigned_of_size<sizeof(Key)>>,
                                                             integer_codec<unsigned_of_size<sizeof(Key)>>>>;

/// For a type with `key_traits`: calls its `encode`, and then the built-in codec of the result.
template <class Key>
struct user_codec {
  using encoded = decltype(key_traits<Key>::encode(std::declval<const Key&>()));
  using bits = bits_of<Key>;
  using code = typename built_in_codec<encoded>::code;
  static constexpr unsigned width = bits_in<code>;
  static constexpr bool safe_on_any_bits = false;

  built_in_codec<encoded> inner;

  WAVESORT_DEVICE code operator()(const bits& key) const {
    return inner(copy_bits<code>(key_traits<Key>::encode(copy_bits<Key>(key))));
  }
};

template <radix_key Key>
using codec_for = std::conditional_t<user_key<Key>, user_codec<Key>, built_in_codec<Key>>;

/// The width of a key's code, which is where its bit range ends by default.
template <class Key>
inline constexpr unsigned key_bits = bits_in<Key>;
template <user_key Key>
inline constexpr unsigned key_bits<Key> = user_codec<Key>::width;

template <built_in_key Key>
WAVESORT_HOST_DEVICE built_in_codec<Key> make_built_in_codec(radix_order order) {
  using code = typename built_in_codec<Key>::code;
  constexpr auto ones = static_cast<code>(~code{0});
  const code flip = order.descending ? ones : code{0};
  [[maybe_unused]] const bool by_bits = order.nans == nan_order::by_bits;
  [[maybe_unused]] const bool nans_first =
      order.nans == nan_order::first || (order.nans == nan_order::greatest && order.descending);
  if constexpr (has_unsigned_zero<Key>) {
    return {flip, static_cast<u8>(nans_first || (by_bits && !order.descending) ? 128 : 127)};
  } else if constexpr (float_key<Key>) {
    return {flip, by_bits ? ones : static_cast<code>(infinity_bits<Key> | top_bit<code>), nans_first ? code{0} : ones};
  } else {
    return {static_cast<code>(std::is_signed_v<Key> || std::same_as<Key, i128> ? flip ^ top_bit<code> : flip)};
  }
}

template <radix_key Key>
WAVESORT_HOST_DEVICE codec_for<Key> make_codec(radix_order order) {
  if constexpr (user_key<Key>) {
    return {make_built_in_codec<typename user_codec<Key>::encoded>(order)};
  } else {
    return make_built_in_codec<Key>(order);
  }
}

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
