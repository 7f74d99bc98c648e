// The stable radix sorts under rocPRIM's names. With a null `scratch` a call only sets `bytes`.
//
// Each name has a form that takes an input and an output, and one that takes a double buffer. The second needs no spare
// copy of the data in scratch, and leaves the result in `current()`.
#pragma once

#include <wavesort/device/shapes.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/radix/two_calls.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, types and lists of parameters
#define WAVESORT_LAST_PARAMETERS \
  unsigned begin_bit = 0, unsigned end_bit = all_bits, hipStream_t stream = nullptr, bool debug_synchronous = false
#define WAVESORT_CALL_AND_SORT(Chosen, descending)              \
  detail::two_calls(scratch, bytes, stream, debug_synchronous), \
      (detail::radix_sort<Chosen>{{descending, begin_bit, end_bit}})

/// Defines both forms of `keys_name` and of `pairs_name`. The last arguments are the parameters that give `groups`.
#define WAVESORT_RADIX_SORTS(keys_name, pairs_name, Chosen, descending, groups, ...)                              \
  template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut>                  \
  [[nodiscard]] static hipError_t keys_name(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out,  \
                                            __VA_ARGS__, WAVESORT_LAST_PARAMETERS) {                              \
    return detail::call(WAVESORT_CALL_AND_SORT(Chosen, descending), groups, detail::keys_of(keys_in, keys_out),   \
                        detail::keys_only{});                                                                     \
  }                                                                                                               \
                                                                                                                  \
  template <config Config = default_config, detail::indexable KeysIn, detail::indexable KeysOut,                  \
            detail::indexable ValuesIn, detail::indexable ValuesOut>                                              \
  [[nodiscard]] static hipError_t pairs_name(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out, \
                                             ValuesIn values_in, ValuesOut values_out, __VA_ARGS__,               \
                                             WAVESORT_LAST_PARAMETERS) {                                          \
    return detail::call(WAVESORT_CALL_AND_SORT(Chosen, descending), groups, detail::keys_of(keys_in, keys_out),   \
                        detail::values_of(values_in, values_out));                                                \
  }                                                                                                               \
                                                                                                                  \
  template <config Config = default_config, detail::double_buffered Keys>                                         \
  [[nodiscard]] static hipError_t keys_name(void* scratch, std::size_t& bytes, Keys& keys, __VA_ARGS__,           \
                                            WAVESORT_LAST_PARAMETERS) {                                           \
    return detail::sort_buffers(WAVESORT_CALL_AND_SORT(Chosen, descending), groups, keys);                        \
  }                                                                                                               \
                                                                                                                  \
  template <config Config = default_config, detail::double_buffered Keys, detail::double_buffered Values>         \
  [[nodiscard]] static hipError_t pairs_name(void* scratch, std::size_t& bytes, Keys& keys, Values& values,       \
                                             __VA_ARGS__, WAVESORT_LAST_PARAMETERS) {                             \
    return detail::sort_buffers(WAVESORT_CALL_AND_SORT(Chosen, descending), groups, keys, values);                \
  }

#define WAVESORT_ARRAY detail::groups_of(n), detail::count_type auto n
#define WAVESORT_SEGMENTS                                                                            \
  segments(n, count, begins, ends).groups, detail::count_type auto n, detail::count_type auto count, \
      detail::offset_range auto begins, detail::offset_range auto ends
#define WAVESORT_DEFINE(...) WAVESORT_RADIX_SORTS(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace wavesort::inline WAVESORT_RELEASE {

// One array, by the fastest algorithm unless `Config` names one.
WAVESORT_DEFINE(radix_sort_keys, radix_sort_pairs, Config, false, WAVESORT_ARRAY)
WAVESORT_DEFINE(radix_sort_keys_desc, radix_sort_pairs_desc, Config, true, WAVESORT_ARRAY)

// One array, always by MSB: passes on the leading digits that vary, then each bucket on chip.
WAVESORT_DEFINE(msb_radix_sort_keys, msb_radix_sort_pairs, detail::as_msb<Config>, false, WAVESORT_ARRAY)
WAVESORT_DEFINE(msb_radix_sort_keys_desc, msb_radix_sort_pairs_desc, detail::as_msb<Config>, true, WAVESORT_ARRAY)

// Each segment [begins[i], ends[i]) of an array of `n` items. Items in no segment are never written, so a double buffer
// keeps the result where the input was. A segment that leaves [0, n] is a fault, which `synchronize` returns.
WAVESORT_DEFINE(segmented_radix_sort_keys, segmented_radix_sort_pairs, Config, false, WAVESORT_SEGMENTS)
WAVESORT_DEFINE(segmented_radix_sort_keys_desc, segmented_radix_sort_pairs_desc, Config, true, WAVESORT_SEGMENTS)

}  // namespace wavesort::inline WAVESORT_RELEASE

#undef WAVESORT_LAST_PARAMETERS
#undef WAVESORT_CALL_AND_SORT
#undef WAVESORT_RADIX_SORTS
#undef WAVESORT_ARRAY
#undef WAVESORT_SEGMENTS
#undef WAVESORT_DEFINE
