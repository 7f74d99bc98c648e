// Stable sort and merge by a comparator, which must be a strict weak order that device code can call. If it is not one,
// or a merge's inputs are not sorted, the output is the input in an unspecified order.
//
// With a null `scratch` a call only sets `bytes`.
#pragma once

#include <wavesort/device/merge_call.hpp>

namespace wavesort {

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Size,
          class Less = less<>>
[[nodiscard]] hipError_t merge_sort(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out, Size n,
                                    Less less = {}, hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::merge_sort_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out}, detail::keys_only{},
                                         detail::saturated(n), less, stream, debug_synchronous);
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::count_type Size, class Less = less<>>
[[nodiscard]] hipError_t merge_sort(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                    ValuesIn values_in, ValuesOut values_out, Size n, Less less = {},
                                    hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::merge_sort_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out},
                                         detail::in_out{values_in, values_out}, detail::saturated(n), less, stream,
                                         debug_synchronous);
}

/// Merges two sorted inputs. Of equal keys, those of `keys_a` come first. An output is only written, and may not
/// overlap an input.
template <config Config = default_config, detail::indexable KeysA, detail::indexable KeysB, detail::indexable KeysOut,
          detail::count_type SizeA, detail::count_type SizeB, class Less = less<>>
[[nodiscard]] hipError_t merge(void* scratch, std::size_t& bytes, KeysA keys_a, KeysB keys_b, KeysOut keys_out,
                               SizeA n_a, SizeB n_b, Less less = {}, hipStream_t stream = nullptr,
                               bool debug_synchronous = false) {
  return detail::merge_call<Config>(
      scratch, bytes, detail::merge_ranges<KeysA, KeysB, KeysOut>{keys_a, keys_b, keys_out}, detail::keys_only{},
      detail::saturated(n_a), detail::saturated(n_b), less, stream, debug_synchronous);
}

template <config Config = default_config, detail::indexable KeysA, detail::indexable KeysB, detail::indexable KeysOut,
          detail::indexable ValuesA, detail::indexable ValuesB, detail::indexable ValuesOut, detail::count_type SizeA,
          detail::count_type SizeB, class Less = less<>>
[[nodiscard]] hipError_t merge(void* scratch, std::size_t& bytes, KeysA keys_a, KeysB keys_b, KeysOut keys_out,
                               ValuesA values_a, ValuesB values_b, ValuesOut values_out, SizeA n_a, SizeB n_b,
                               Less less = {}, hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::merge_call<Config>(scratch, bytes,
                                    detail::merge_ranges<KeysA, KeysB, KeysOut>{keys_a, keys_b, keys_out},
                                    detail::merge_ranges<ValuesA, ValuesB, ValuesOut>{values_a, values_b, values_out},
                                    detail::saturated(n_a), detail::saturated(n_b), less, stream, debug_synchronous);
}

}  // namespace wavesort
