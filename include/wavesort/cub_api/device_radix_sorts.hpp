// `DeviceRadixSort`, `DeviceSegmentedRadixSort` and `DeviceSegmentedSort`. All of their sorts are stable.
#pragma once

#include <wavesort/cub_api/types.hpp>
#include <wavesort/device/radix_sort.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, types and lists of parameters

/// Defines the four members that forward to `keys_sort` and `pairs_sort`. `form` names three macros: the template
/// parameters (_TYPES), the function parameters (_TAKES), and the arguments that are forwarded (_GIVES).
#define WAVESORT_CUB_SORTS(keys_name, pairs_name, keys_sort, pairs_sort, form)                                       \
  template <class Key, form##_TYPES>                                                                                 \
  static hipError_t keys_name(void* scratch, std::size_t& bytes, const Key* keys_in, Key* keys_out, form##_TAKES,    \
                              WAVESORT_STREAM) {                                                                     \
    return wavesort::keys_sort(scratch, bytes, keys_in, keys_out, form##_GIVES, stream, debug_synchronous);          \
  }                                                                                                                  \
                                                                                                                     \
  template <class Key, class Value, form##_TYPES>                                                                    \
  static hipError_t pairs_name(void* scratch, std::size_t& bytes, const Key* keys_in, Key* keys_out,                 \
                               [[maybe_unused]] const Value* values_in, [[maybe_unused]] Value* values_out,          \
                               form##_TAKES, WAVESORT_STREAM) {                                                      \
    if constexpr (detail::null_value<Value>) {                                                                       \
      return wavesort::keys_sort(scratch, bytes, keys_in, keys_out, form##_GIVES, stream, debug_synchronous);        \
    } else {                                                                                                         \
      return wavesort::pairs_sort(scratch, bytes, keys_in, keys_out, values_in, values_out, form##_GIVES, stream,    \
                                  debug_synchronous);                                                                \
    }                                                                                                                \
  }                                                                                                                  \
                                                                                                                     \
  template <class Key, form##_TYPES, template <class> class Buffer>                                                  \
    requires detail::cub_double_buffer<Buffer<Key>>                                                                  \
  static hipError_t keys_name(void* scratch, std::size_t& bytes, Buffer<Key>& keys, form##_TAKES, WAVESORT_STREAM) { \
    detail::double_buffer_adapter<Buffer<Key>> own_keys{keys};                                                       \
    return wavesort::keys_sort(scratch, bytes, own_keys, form##_GIVES, stream, debug_synchronous);                   \
  }                                                                                                                  \
                                                                                                                     \
  template <class Key, class Value, form##_TYPES, template <class> class Buffer, template <class> class ValueBuffer> \
    requires detail::cub_double_buffer<Buffer<Key>>                                                                  \
  static hipError_t pairs_name(void* scratch, std::size_t& bytes, Buffer<Key>& keys, ValueBuffer<Value>& values,     \
                               form##_TAKES, WAVESORT_STREAM) {                                                      \
    detail::double_buffer_adapter<Buffer<Key>> own_keys{keys};                                                       \
    [[maybe_unused]] detail::double_buffer_adapter<ValueBuffer<Value>> own_values{values};                           \
    if constexpr (detail::null_value<Value>) {                                                                       \
      return wavesort::keys_sort(scratch, bytes, own_keys, form##_GIVES, stream, debug_synchronous);                 \
    } else {                                                                                                         \
      return wavesort::pairs_sort(scratch, bytes, own_keys, own_values, form##_GIVES, stream, debug_synchronous);    \
    }                                                                                                                \
  }

#define WAVESORT_BOTH_DIRECTIONS(prefix, sort, form)                               \
  WAVESORT_CUB_SORTS(prefix##Keys, prefix##Pairs, sort##_keys, sort##_pairs, form) \
  WAVESORT_CUB_SORTS(prefix##KeysDescending, prefix##PairsDescending, sort##_keys_desc, sort##_pairs_desc, form)

#define WAVESORT_STREAM hipStream_t stream = nullptr, bool debug_synchronous = false
#define WAVESORT_BIT_RANGE static_cast<unsigned>(begin_bit), detail::as_end_bit(end_bit)

#define WAVESORT_BITS_TYPES detail::count_type Count
#define WAVESORT_BITS_TAKES Count n, int begin_bit = 0, int end_bit = detail::bits_in<Key>
#define WAVESORT_BITS_GIVES n, WAVESORT_BIT_RANGE

#define WAVESORT_FIELDS_TYPES detail::count_type Count, detail::function_object Decomposer
#define WAVESORT_FIELDS_TAKES Count n, Decomposer decomposer
#define WAVESORT_FIELDS_GIVES n, decomposer

#define WAVESORT_FIELD_BITS_TYPES WAVESORT_FIELDS_TYPES
#define WAVESORT_FIELD_BITS_TAKES WAVESORT_FIELDS_TAKES, int begin_bit, int end_bit
#define WAVESORT_FIELD_BITS_GIVES WAVESORT_FIELDS_GIVES, WAVESORT_BIT_RANGE

#define WAVESORT_SEGMENTS_TYPES detail::offset_range Begins, detail::offset_range Ends
#define WAVESORT_SEGMENTS_TAKES std::int64_t n, std::int64_t count, Begins begins, Ends ends
#define WAVESORT_SEGMENTS_GIVES n, count, begins, ends, 0, all_bits

#define WAVESORT_SEGMENT_BITS_TYPES WAVESORT_SEGMENTS_TYPES
#define WAVESORT_SEGMENT_BITS_TAKES WAVESORT_SEGMENTS_TAKES, int begin_bit = 0, int end_bit = detail::bits_in<Key>
#define WAVESORT_SEGMENT_BITS_GIVES n, count, begins, ends, WAVESORT_BIT_RANGE

// NOLINTEND(bugprone-macro-parentheses)

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// Keeps a negative `end_bit` invalid. A plain cast would turn -1 into `all_bits`.
inline unsigned as_end_bit(int bit) { return bit < 0 ? negative_bit : static_cast<unsigned>(bit); }

}  // namespace detail

namespace cub_api {
namespace {  // one copy per translation unit; launch/launcher.hpp says why

struct DeviceRadixSort {
  WAVESORT_BOTH_DIRECTIONS(Sort, radix_sort, WAVESORT_BITS)
  WAVESORT_BOTH_DIRECTIONS(Sort, radix_sort, WAVESORT_FIELDS)
  WAVESORT_BOTH_DIRECTIONS(Sort, radix_sort, WAVESORT_FIELD_BITS)
};

struct DeviceSegmentedRadixSort {
  WAVESORT_BOTH_DIRECTIONS(Sort, segmented_radix_sort, WAVESORT_SEGMENT_BITS)
};

struct DeviceSegmentedSort {
  WAVESORT_BOTH_DIRECTIONS(Sort, segmented_radix_sort, WAVESORT_SEGMENTS)
  WAVESORT_BOTH_DIRECTIONS(StableSort, segmented_radix_sort, WAVESORT_SEGMENTS)
};

}  // namespace
}  // namespace cub_api
}  // namespace wavesort::inline WAVESORT_RELEASE

#undef WAVESORT_CUB_SORTS
#undef WAVESORT_BOTH_DIRECTIONS
#undef WAVESORT_STREAM
#undef WAVESORT_BIT_RANGE
#undef WAVESORT_BITS_TYPES
#undef WAVESORT_BITS_TAKES
#undef WAVESORT_BITS_GIVES
#undef WAVESORT_FIELDS_TYPES
#undef WAVESORT_FIELDS_TAKES
#undef WAVESORT_FIELDS_GIVES
#undef WAVESORT_FIELD_BITS_TYPES
#undef WAVESORT_FIELD_BITS_TAKES
#undef WAVESORT_FIELD_BITS_GIVES
#undef WAVESORT_SEGMENTS_TYPES
#undef WAVESORT_SEGMENTS_TAKES
#undef WAVESORT_SEGMENTS_GIVES
#undef WAVESORT_SEGMENT_BITS_TYPES
#undef WAVESORT_SEGMENT_BITS_TAKES
#undef WAVESORT_SEGMENT_BITS_GIVES
