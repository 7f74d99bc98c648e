// The stable radix sorts under rocPRIM's names. If `scratch` is null, a call only sets `bytes` to the scratch that it
// needs. `Config` may be one of rocPRIM's configs, which is ignored.
//
// Each name has a form that takes an input and an output, and one that takes a double buffer. The second needs no spare
// copy of the data in scratch, and leaves the result in `current()`. The macros below expand to signatures like these:
//
//     radix_sort_keys(scratch, bytes, keys_in, keys_out, n, begin_bit = 0, end_bit = all_bits, stream = 0, ...)
//     radix_sort_pairs(scratch, bytes, keys_buffer, values_buffer, n, decomposer, [begin_bit, end_bit,] ...)
//     segmented_radix_sort_keys(scratch, bytes, keys_in, keys_out, n, count, begins, ends, begin_bit = 0, ...)
#pragma once

#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/radix/rocprim_arguments.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, types and lists of parameters

/// Defines both forms of `keys_name` and of `pairs_name`. The last arguments are the parameters from which `sort` and
/// `groups` are made.
#define WAVESORT_RADIX_SORTS(keys_name, pairs_name, sort, groups, ...)                                                 \
  template <class Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut>                        \
  [[nodiscard]] static hipError_t keys_name(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,       \
                                            __VA_ARGS__, WAVESORT_STREAM) {                                            \
    return detail::call(WAVESORT_HOW, sort, groups, detail::keys_of(keys_in, keys_out), detail::keys_only{});          \
  }                                                                                                                    \
                                                                                                                       \
  template <class Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,                        \
            detail::indexable ValuesIn, detail::indexable ValuesOut>                                                   \
  [[nodiscard]] static hipError_t pairs_name(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,      \
                                             ValuesIn values_in, ValuesOut values_out, __VA_ARGS__, WAVESORT_STREAM) { \
    return detail::call(WAVESORT_HOW, sort, groups, detail::keys_of(keys_in, keys_out),                                \
                        detail::values_of(values_in, values_out));                                                     \
  }                                                                                                                    \
                                                                                                                       \
  template <class Config = default_config, detail::double_buffered Keys>                                               \
  [[nodiscard]] static hipError_t keys_name(void* scratch, std::size_t& bytes, Keys& keys, __VA_ARGS__,                \
                                            WAVESORT_STREAM) {                                                         \
    return detail::sort_buffers(WAVESORT_HOW, sort, groups, keys);                                                     \
  }                                                                                                                    \
                                                                                                                       \
  template <class Config = default_config, detail::double_buffered Keys, detail::double_buffered Values>               \
  [[nodiscard]] static hipError_t pairs_name(void* scratch, std::size_t& bytes, Keys& keys, Values& values,            \
                                             __VA_ARGS__, WAVESORT_STREAM) {                                           \
    return detail::sort_buffers(WAVESORT_HOW, sort, groups, keys, values);                                             \
  }

#define WAVESORT_CONFIG detail::own_config<Config>
#define WAVESORT_STREAM hipStream_t stream = nullptr, bool debug_synchronous = false
#define WAVESORT_HOW detail::two_calls(scratch, bytes, stream, debug_synchronous)

// Each of these expands to the last arguments of `WAVESORT_RADIX_SORTS`: a sort, its groups and its parameters.
#define WAVESORT_ARRAY(Chosen, descending)                                                                        \
  detail::two_call_sort<Chosen>(descending, begin_bit, end_bit), detail::groups_of(n), detail::count_type auto n, \
      unsigned begin_bit = 0, unsigned end_bit = all_bits
#define WAVESORT_FIELDS(descending)                                                                  \
  detail::two_call_sort<WAVESORT_CONFIG>(descending, 0, all_bits, decomposer), detail::groups_of(n), \
      detail::count_type auto n, detail::function_object auto decomposer
#define WAVESORT_BITS_OF_FIELDS(descending)                                                                 \
  detail::two_call_sort<WAVESORT_CONFIG>(descending, begin_bit, end_bit, decomposer), detail::groups_of(n), \
      detail::count_type auto n, detail::function_object auto decomposer, unsigned begin_bit, unsigned end_bit
#define WAVESORT_SEGMENTS(descending)                                                                              \
  detail::two_call_sort<WAVESORT_CONFIG>(descending, begin_bit, end_bit), segments(n, count, begins, ends).groups, \
      detail::count_type auto n, detail::count_type auto count, detail::offset_range auto begins,                  \
      detail::offset_range auto ends, unsigned begin_bit = 0, unsigned end_bit = all_bits
#define WAVESORT_DEFINE(...) WAVESORT_RADIX_SORTS(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace wavesort::inline WAVESORT_RELEASE {

// One array, by the fastest algorithm unless `Config` names one.
WAVESORT_DEFINE(radix_sort_keys, radix_sort_pairs, WAVESORT_ARRAY(WAVESORT_CONFIG, false))
WAVESORT_DEFINE(radix_sort_keys_desc, radix_sort_pairs_desc, WAVESORT_ARRAY(WAVESORT_CONFIG, true))

// The same, by the fields that a decomposer names.
WAVESORT_DEFINE(radix_sort_keys, radix_sort_pairs, WAVESORT_FIELDS(false))
WAVESORT_DEFINE(radix_sort_keys_desc, radix_sort_pairs_desc, WAVESORT_FIELDS(true))
WAVESORT_DEFINE(radix_sort_keys, radix_sort_pairs, WAVESORT_BITS_OF_FIELDS(false))
WAVESORT_DEFINE(radix_sort_keys_desc, radix_sort_pairs_desc, WAVESORT_BITS_OF_FIELDS(true))

// One array, always by the MSB sort, which partitions by the leading digits that vary and then sorts each bucket in
// shared memory.
WAVESORT_DEFINE(msb_radix_sort_keys, msb_radix_sort_pairs, WAVESORT_ARRAY(detail::as_msb<WAVESORT_CONFIG>, false))
WAVESORT_DEFINE(msb_radix_sort_keys_desc, msb_radix_sort_pairs_desc,
                WAVESORT_ARRAY(detail::as_msb<WAVESORT_CONFIG>, true))

// Sorts each of the `count` segments [begins[i], ends[i]) of an array of `n` items. Items in no segment are never
// written, so with a double buffer the result stays in the array that held the input. A segment that is not within [0,
// n] is an error, which `synchronize` returns.
WAVESORT_DEFINE(segmented_radix_sort_keys, segmented_radix_sort_pairs, WAVESORT_SEGMENTS(false))
WAVESORT_DEFINE(segmented_radix_sort_keys_desc, segmented_radix_sort_pairs_desc, WAVESORT_SEGMENTS(true))

}  // namespace wavesort::inline WAVESORT_RELEASE

#undef WAVESORT_CONFIG
#undef WAVESORT_STREAM
#undef WAVESORT_HOW
#undef WAVESORT_RADIX_SORTS
#undef WAVESORT_ARRAY
#undef WAVESORT_FIELDS
#undef WAVESORT_BITS_OF_FIELDS
#undef WAVESORT_SEGMENTS
#undef WAVESORT_DEFINE
