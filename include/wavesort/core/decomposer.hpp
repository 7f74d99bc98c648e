// Decomposers, which CUB and rocPRIM use to radix sort a struct. A decomposer returns a tuple of the key's fields, with
// the most significant field first.
#pragma once

#include <utility>
#include <wavesort/core/codec.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Declared for host and device, so that host code can find the return type of a device-only call operator.
template <class Decomposer, class Key>
WAVESORT_HOST_DEVICE auto fields_of(Decomposer& decomposer, Key& key) -> decltype(decomposer(key));

template <class Tuple>
struct field_list {};

/// Accepts any library's tuple, provided that argument-dependent lookup finds its `get`.
template <template <class...> class Tuple, class... Fields>
  requires(sizeof...(Fields) != 0 && (radix_key<std::remove_cvref_t<Fields>> && ...))
struct field_list<Tuple<Fields...>> {
  static constexpr unsigned width = (key_bits<std::remove_cvref_t<Fields>> + ...);

  /// Concatenates the fields' codes, with the first field in the highest bits.
  template <class Code, std::size_t... Index>
  static WAVESORT_DEVICE Code concatenated(const Tuple<Fields...>& fields, std::index_sequence<Index...> /*indices*/) {
    Code code = 0;
    (append(code, get<Index>(fields)), ...);
    return code;
  }
  using indices = std::index_sequence_for<Fields...>;

 private:
  template <class Code, class Field>
  static WAVESORT_DEVICE void append(Code& code, const Field& field) {
    const auto own = make_codec<Field>({})(copy_bits<typename codec_for<Field>::bits>(field));
    code = static_cast<Code>(code << (key_bits<Field> - 1) << 1 | own);
  }
};

template <class Key, class Decomposer>
using fields_by = field_list<decltype(detail::fields_of(lvalue_of<Decomposer>(), lvalue_of<Key>()))>;

template <class Decomposer, class Key>
concept decomposer_of = plain_data<Key> && requires { fields_by<Key, Decomposer>::width; };

template <class Key, decomposer_of<Key> Decomposer>
struct decomposed_codec {
  using fields = fields_by<Key, Decomposer>;
  static constexpr unsigned width = fields::width;
  static_assert(width <= 128, "wavesort: a decomposer's fields have at most 128 bits. merge_sort takes any key");
  using bits = bits_of<Key>;
  using code = unsigned_of_size<width / 8>;
  static constexpr bool safe_on_any_bits = false;

  code flip;
  Decomposer decomposer;

  WAVESORT_DEVICE code operator()(const bits& held) const {
    Key key = copy_bits<Key>(held);
    Decomposer own = decomposer;
    return fields::template concatenated<code>(own(key), typename fields::indices{}) ^ flip;
  }
};

/// The placeholder decomposer of a call that has none.
struct whole_key {};

template <radix_key Key>
codec_for<Key> make_codec(radix_order order, whole_key /*decomposer*/) {
  return make_codec<Key>(order);
}

template <class Key, decomposer_of<Key> Decomposer>
decomposed_codec<Key, Decomposer> make_codec(radix_order order, Decomposer decomposer) {
  using codec = decomposed_codec<Key, Decomposer>;
  return {low_bits<typename codec::code>(order.descending ? codec::width : 0), decomposer};
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
