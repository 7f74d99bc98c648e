// Stable radix sort of each segment [begins[i], ends[i]) of an array of `n` items.
//
// Items in no segment are never written, so the double-buffer forms leave the result where the input was. A segment
// that is no range in [0, n] is skipped, or under `debug_synchronous` refused.
#pragma once

#include <wavesort/device/segment_shapes.hpp>

namespace wavesort {

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Size,
          detail::count_type Count, detail::offset_range Begins, detail::offset_range Ends>
[[nodiscard]] hipError_t segmented_radix_sort_keys(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                                   Size n, Count segments, Begins begins, Ends ends,
                                                   unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                   hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out}, detail::keys_only{},
                                    detail::make_segment_shape(n, segments, begins, ends),
                                    detail::two_call_options(false, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Size,
          detail::count_type Count, detail::offset_range Begins, detail::offset_range Ends>
[[nodiscard]] hipError_t segmented_radix_sort_keys_desc(void* scratch, std::size_t& bytes, KeysIn keys_in,
                                                        KeysOut keys_out, Size n, Count segments, Begins begins,
                                                        Ends ends, unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                        hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out}, detail::keys_only{},
                                    detail::make_segment_shape(n, segments, begins, ends),
                                    detail::two_call_options(true, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::count_type Size, detail::count_type Count,
          detail::offset_range Begins, detail::offset_range Ends>
[[nodiscard]] hipError_t segmented_radix_sort_pairs(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,
                                                    ValuesIn values_in, ValuesOut values_out, Size n, Count segments,
                                                    Begins begins, Ends ends, unsigned begin_bit = 0,
                                                    unsigned end_bit = all_bits, hipStream_t stream = nullptr,
                                                    bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out},
                                    detail::in_out{values_in, values_out},
                                    detail::make_segment_shape(n, segments, begins, ends),
                                    detail::two_call_options(false, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,
          detail::indexable ValuesIn, detail::indexable ValuesOut, detail::count_type Size, detail::count_type Count,
          detail::offset_range Begins, detail::offset_range Ends>
[[nodiscard]] hipError_t segmented_radix_sort_pairs_desc(void* scratch, std::size_t& bytes, KeysIn keys_in,
                                                         KeysOut keys_out, ValuesIn values_in, ValuesOut values_out,
                                                         Size n, Count segments, Begins begins, Ends ends,
                                                         unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                         hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::in_out{keys_in, keys_out},
                                    detail::in_out{values_in, values_out},
                                    detail::make_segment_shape(n, segments, begins, ends),
                                    detail::two_call_options(true, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::double_buffered Keys, detail::count_type Size,
          detail::count_type Count, detail::offset_range Begins, detail::offset_range Ends>
[[nodiscard]] hipError_t segmented_radix_sort_keys(void* scratch, std::size_t& bytes, Keys& keys, Size n,
                                                   Count segments, Begins begins, Ends ends, unsigned begin_bit = 0,
                                                   unsigned end_bit = all_bits, hipStream_t stream = nullptr,
                                                   bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::both_buffers{keys}, detail::keys_only{},
                                    detail::make_segment_shape(n, segments, begins, ends),
                                    detail::two_call_options(false, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::double_buffered Keys, detail::count_type Size,
          detail::count_type Count, detail::offset_range Begins, detail::offset_range Ends>
[[nodiscard]] hipError_t segmented_radix_sort_keys_desc(void* scratch, std::size_t& bytes, Keys& keys, Size n,
                                                        Count segments, Begins begins, Ends ends,
                                                        unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                        hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::both_buffers{keys}, detail::keys_only{},
                                    detail::make_segment_shape(n, segments, begins, ends),
                                    detail::two_call_options(true, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::double_buffered Keys, detail::double_buffered Values,
          detail::count_type Size, detail::count_type Count, detail::offset_range Begins, detail::offset_range Ends>
[[nodiscard]] hipError_t segmented_radix_sort_pairs(void* scratch, std::size_t& bytes, Keys& keys, Values& values,
                                                    Size n, Count segments, Begins begins, Ends ends,
                                                    unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                    hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::both_buffers{keys}, detail::both_buffers{values},
                                    detail::make_segment_shape(n, segments, begins, ends),
                                    detail::two_call_options(false, begin_bit, end_bit, stream, debug_synchronous));
}

template <config Config = default_config, detail::double_buffered Keys, detail::double_buffered Values,
          detail::count_type Size, detail::count_type Count, detail::offset_range Begins, detail::offset_range Ends>
[[nodiscard]] hipError_t segmented_radix_sort_pairs_desc(void* scratch, std::size_t& bytes, Keys& keys, Values& values,
                                                         Size n, Count segments, Begins begins, Ends ends,
                                                         unsigned begin_bit = 0, unsigned end_bit = all_bits,
                                                         hipStream_t stream = nullptr, bool debug_synchronous = false) {
  return detail::radix_call<Config>(scratch, bytes, detail::both_buffers{keys}, detail::both_buffers{values},
                                    detail::make_segment_shape(n, segments, begins, ends),
                                    detail::two_call_options(true, begin_bit, end_bit, stream, debug_synchronous));
}

}  // namespace wavesort
