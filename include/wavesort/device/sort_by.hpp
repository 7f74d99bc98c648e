// Stable sorts by a comparator that device code can call, in one call and for every shape. If the comparator is not a
// strict weak order, each output group is an unspecified permutation of its input group.
#pragma once

#include <wavesort/compare/operations.hpp>
#include <wavesort/device/call_options.hpp>
#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// The groups of a comparison sort. A `device_count` gets a type of its own, because the merge passes for one array
/// need its length on the host.
auto compared_groups(const auto& shape) { return detail::groups_of(shape); }
inline counted_array compared_groups(const device_count& shape) { return {shape.groups}; }

}  // namespace detail

/// Stably sorts the keys by `less`, a strict weak order that device code can call. `shape` is the number of keys, or
/// divides them into groups that are sorted separately, as in `sort_keys`.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::call_shape Shape,
          detail::operator_argument Less, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t sort_keys_by(KeysIn keys_in, KeysOut keys_out, const Shape& shape, Less less,
                                             const How& how = {}) {
  return detail::call(detail::context_of(how), detail::by_comparator<Config, Less>{less},
                      detail::compared_groups(shape), detail::keys_of(keys_in, keys_out), detail::keys_only{});
}

/// Like `sort_keys_by`, and moves each value with its key.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::call_shape Shape,
          detail::operator_argument Less, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t sort_pairs_by(KeysIn keys_in, KeysOut keys_out, ValuesIn values_in,
                                              ValuesOut values_out, const Shape& shape, Less less,
                                              const How& how = {}) {
  return detail::call(detail::context_of(how), detail::by_comparator<Config, Less>{less},
                      detail::compared_groups(shape), detail::keys_of(keys_in, keys_out),
                      detail::values_of(values_in, values_out));
}

/// Writes to `indices` the original position, within its group, of each key of the stable order by `less`. The index
/// type must be able to hold a group's last position.
template <config Config = default_config, detail::indexable KeysIn, detail::indexable Indices, detail::call_shape Shape,
          detail::operator_argument Less, detail::options_argument<call_options> How = call_options>
[[nodiscard]] static hipError_t argsort_by(KeysIn keys_in, Indices indices, const Shape& shape, Less less,
                                           const How& how = {}) {
  return detail::call(detail::context_of(how), detail::by_comparator<Config, Less>{less},
                      detail::indexed_by<detail::element_of<Indices>>(detail::compared_groups(shape)),
                      detail::keys_of(keys_in), detail::positions_in(indices));
}

WAVESORT_USAGE(sort_keys_by, "sort_keys_by(keys_in, keys_out, shape, less, call_options = {})")
WAVESORT_USAGE(sort_pairs_by, "sort_pairs_by(keys_in, keys_out, values_in, values_out, shape, less, call_options = {})")
WAVESORT_USAGE(argsort_by, "argsort_by(keys_in, indices, shape, less, call_options = {})")

}  // namespace wavesort::inline WAVESORT_RELEASE
