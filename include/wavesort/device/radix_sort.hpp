// Stable radix sort of one array, by the fastest algorithm unless `Config` names one.
//
// With a null `scratch` a call only sets `bytes`. The double-buffer forms need no spare copy of the data in scratch,
// and leave the result in `current()`.
#pragma once

#include <wavesort/device/array_shape.hpp>

namespace wavesort {

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Size>
[[nodiscard]] hipError_t radix_sort_keys(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out, Size n,
                                         unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                         hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out}, detail::keys_only{},
                                    detail::array_shape(n),
                                    detail::two_call_options(false, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Size>
[[nodiscard]] hipError_t radix_sort_keys_desc(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                              Size n, unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                              hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out}, detail::keys_only{},
                                    detail::array_shape(n),
                                    detail::two_call_options(true, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::count_type Size>
[[nodiscard]] hipError_t radix_sort_pairs(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                          ValuesIn values_in, ValuesOut values_out, Size n, unsigned begin_bit = 0,
                                          unsigned end_bit = all_bits, hipStream_t stream = nullptr,
                                          bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out},
                                    detail::in_out{values_in, values_out}, detail::array_shape(n),
                                    detail::two_call_options(false, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::count_type Size>
[[nodiscard]] hipError_t radix_sort_pairs_desc(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                               ValuesIn values_in, ValuesOut values_out, Size n, unsigned begin_bit = 0,
                                               unsigned end_bit = all_bits, hipStream_t stream = nullptr,
                                               bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out},
                                    detail::in_out{values_in, values_out}, detail::array_shape(n),
                                    detail::two_call_options(true, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::double_buffered Keys, detail::count_type Size>
[[nodiscard]] hipError_t radix_sort_keys(void* scratch, std::size_t& bytes, Keys& keys, Size n, unsigned begin_bit = 0,
                                         unsigned end_bit = all_bits, hipStream_t stream = nullptr,
                                         bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::both_buffers{keys}, detail::keys_only{},
                                    detail::array_shape(n),
                                    detail::two_call_options(false, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::double_buffered Keys, detail::count_type Size>
[[nodiscard]] hipError_t radix_sort_keys_desc(void* scratch, std::size_t& bytes, Keys& keys, Size n,
                                              unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                              hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::both_buffers{keys}, detail::keys_only{},
                                    detail::array_shape(n),
                                    detail::two_call_options(true, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::double_buffered Keys, detail::double_buffered Values,
          detail::count_type Size>
[[nodiscard]] hipError_t radix_sort_pairs(void* scratch, std::size_t& bytes, Keys& keys, Values& values, Size n,
                                          unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                          hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::both_buffers{keys}, detail::both_buffers{values},
                                    detail::array_shape(n),
                                    detail::two_call_options(false, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::double_buffered Keys, detail::double_buffered Values,
          detail::count_type Size>
[[nodiscard]] hipError_t radix_sort_pairs_desc(void* scratch, std::size_t& bytes, Keys& keys, Values& values, Size n,
                                               unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                               hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::both_buffers{keys}, detail::both_buffers{values},
                                    detail::array_shape(n),
                                    detail::two_call_options(true, begin_bit, end_bit, stream, debug_synchronous));
}

}  // namespace wavesort
