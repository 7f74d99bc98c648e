// Stable radix sorts in one call, which allocate their own scratch if they are given none.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/scratch_buffer.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/radix/operation.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// Stably radix sorts the keys. `shape` is the number of keys, or divides them into groups that are sorted separately:
/// see `rows`, `ragged_rows`, `axis`, `segments` and `device_count`. To sort in place, pass the same array twice. `how`
/// is an `options` or a stream. The call is asynchronous.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::call_shape Shape,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t sort_keys(KeysIn keys_in, KeysOut keys_out, const Shape& shape, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::radix_sort<Config>{detail::order_of(how)},
                      detail::groups_of(shape), detail::keys_of(keys_in, keys_out), detail::keys_only{});
}

/// Like `sort_keys`, and moves each value with its key.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::call_shape Shape,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t sort_pairs(KeysIn keys_in, KeysOut keys_out, ValuesIn values_in, ValuesOut values_out,
                                           const Shape& shape, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::radix_sort<Config>{detail::order_of(how)},
                      detail::groups_of(shape), detail::keys_of(keys_in, keys_out),
                      detail::values_of(values_in, values_out));
}

/// Like `sort_keys`, and writes to `indices` the original position, within its group, of each sorted key. The index
/// type must be able to hold a group's last position.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable Indices, detail::call_shape Shape, detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t argsort(KeysIn keys_in, KeysOut keys_out, Indices indices, const Shape& shape,
                                        const How& how = {}) {
  return detail::call(detail::context_of(how), detail::radix_sort<Config>{detail::order_of(how)},
                      detail::indexed_by<detail::element_of<Indices>>(detail::groups_of(shape)),
                      detail::keys_of(keys_in, keys_out), detail::positions_in(indices));
}

/// Writes only the indices of the stable sort, and not the sorted keys.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable Indices, detail::call_shape Shape,
          detail::options_argument<options> How = options>
[[nodiscard]] static hipError_t argsort(KeysIn keys_in, Indices indices, const Shape& shape, const How& how = {}) {
  return detail::call(detail::context_of(how), detail::radix_sort<Config>{detail::order_of(how)},
                      detail::indexed_by<detail::element_of<Indices>>(detail::groups_of(shape)),
                      detail::keys_of(keys_in), detail::positions_in(indices));
}

/// Returns the bytes of scratch for `sort_keys`, for `sort_pairs`, or for `argsort` with `keys_out`, whose `Value` is
/// its index type. It needs no GPU and dereferences no pointer. It returns zero only if the call would be refused, and
/// `last_error_message` then says why.
template <class Key, class Value = void, config Config = default_config, detail::call_shape Shape>
[[nodiscard]] std::size_t scratch_bytes(const Shape& shape, const options& how = {}) {
  using values = std::conditional_t<std::is_void_v<Value>, detail::keys_only, detail::in_out<const Value*, Value*>>;
  return detail::scratch_of(detail::radix_sort<Config>{detail::order_of(how)}, detail::groups_of(shape),
                            detail::keys_of<Key*, Key*>(nullptr, nullptr), values{});
}

/// Like `scratch_bytes`, for `argsort` with or without `keys_out`.
template <class Key, class Index, config Config = default_config, detail::call_shape Shape>
[[nodiscard]] std::size_t argsort_scratch_bytes(const Shape& shape, const options& how = {}) {
  return detail::scratch_of(detail::radix_sort<Config>{detail::order_of(how)},
                            detail::indexed_by<Index>(detail::groups_of(shape)), detail::keys_of<Key*>(nullptr),
                            detail::positions_in<Index*>(nullptr));
}

WAVESORT_USAGE(sort_keys,
               "sort_keys(keys_in, keys_out, shape, options = {}), where a shape may be a count. To sort in place, "
               "pass one array twice. For a comparator, use sort_keys_by")
WAVESORT_USAGE(sort_pairs,
               "sort_pairs(keys_in, keys_out, values_in, values_out, shape, options = {}), where a shape may be a "
               "count. To sort in place, pass each array twice. For a comparator, use sort_pairs_by")
WAVESORT_USAGE(argsort,
               "argsort(keys_in, [keys_out,] indices, shape, options = {}), where a shape may be a count. For a "
               "comparator, use argsort_by")

}  // namespace wavesort::inline WAVESORT_RELEASE
