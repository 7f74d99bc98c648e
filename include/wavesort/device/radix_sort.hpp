// Stable radix sort of one array, by the fastest algorithm unless `Config` names one.
//
// With a null `scratch` a call only sets `bytes`. The double-buffer forms need no spare copy of the data in scratch,
// and leave the result in `current()`.
#pragma once

#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/radix/two_calls.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Size>
[[nodiscard]] static hipError_t radix_sort_keys(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                                Size n, unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::sort_arrays<Config>(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                                     {false, begin_bit, end_bit}, detail::groups_of(n),
                                     detail::keys_of(keys_in, keys_out));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Size>
[[nodiscard]] static hipError_t radix_sort_keys_desc(void* scratch, std::size_t& bytes, KeysIn keys_in,
                                                     KeysOut keys_out, Size n, unsigned begin_bit = 0,
                                                     unsigned end_bit = all_bits, hipStream_t stream = nullptr,
                                                     bool debug_synchronous = false) {
  return detail::sort_arrays<Config>(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                                     {true, begin_bit, end_bit}, detail::groups_of(n),
                                     detail::keys_of(keys_in, keys_out));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::count_type Size>
[[nodiscard]] static hipError_t radix_sort_pairs(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                                 ValuesIn values_in, ValuesOut values_out, Size n,
                                                 unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                 hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::sort_arrays<Config>(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                                     {false, begin_bit, end_bit}, detail::groups_of(n),
                                     detail::keys_of(keys_in, keys_out), detail::values_of(values_in, values_out));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::count_type Size>
[[nodiscard]] static hipError_t radix_sort_pairs_desc(void* scratch, std::size_t& bytes, KeysIn keys_in,
                                                      KeysOut keys_out, ValuesIn values_in, ValuesOut values_out,
                                                      Size n, unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                      hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::sort_arrays<Config>(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                                     {true, begin_bit, end_bit}, detail::groups_of(n),
                                     detail::keys_of(keys_in, keys_out), detail::values_of(values_in, values_out));
}

template <config Config = default_config, detail::double_buffered Keys, detail::count_type Size>
[[nodiscard]] static hipError_t radix_sort_keys(void* scratch, std::size_t& bytes, Keys& keys, Size n,
                                                unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::sort_buffers<Config>(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                                      {false, begin_bit, end_bit}, detail::groups_of(n), keys);
}

template <config Config = default_config, detail::double_buffered Keys, detail::count_type Size>
[[nodiscard]] static hipError_t radix_sort_keys_desc(void* scratch, std::size_t& bytes, Keys& keys, Size n,
                                                     unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                     hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::sort_buffers<Config>(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                                      {true, begin_bit, end_bit}, detail::groups_of(n), keys);
}

template <config Config = default_config, detail::double_buffered Keys, detail::double_buffered Values,
          detail::count_type Size>
[[nodiscard]] static hipError_t radix_sort_pairs(void* scratch, std::size_t& bytes, Keys& keys, Values& values, Size n,
                                                 unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                 hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::sort_buffers<Config>(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                                      {false, begin_bit, end_bit}, detail::groups_of(n), keys, values);
}

template <config Config = default_config, detail::double_buffered Keys, detail::double_buffered Values,
          detail::count_type Size>
[[nodiscard]] static hipError_t radix_sort_pairs_desc(void* scratch, std::size_t& bytes, Keys& keys, Values& values,
                                                      Size n, unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                      hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::sort_buffers<Config>(detail::two_calls(scratch, bytes, stream, debug_synchronous),
                                      {true, begin_bit, end_bit}, detail::groups_of(n), keys, values);
}

}  // namespace wavesort::inline WAVESORT_RELEASE
