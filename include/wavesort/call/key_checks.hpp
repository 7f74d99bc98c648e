// The checks of every function that takes radix keys: of their type when compiling, and of their order when running.
#pragma once

#include <wavesort/core/decomposer.hpp>
#include <wavesort/core/error.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Stands for any negative bit number, since -1 as an `unsigned` would be `all_bits`.
inline constexpr unsigned negative_bit = 1U << 31;

[[nodiscard]] inline hipError_t check_order(radix_order order, unsigned width) {
  if (order.begin_bit == negative_bit || order.end_bit == negative_bit) {
    return fail(hipErrorInvalidValue, "the bit range's %s is negative",
                order.begin_bit == negative_bit ? "begin_bit" : "end_bit");
  }
  const unsigned end_bit = order.end_bit == all_bits ? width : order.end_bit;
  if (order.begin_bit > end_bit || end_bit > width) {
    return fail(hipErrorInvalidValue, "bit range [%u, %u) is not within the key's [0, %u)", order.begin_bit, end_bit,
                width);
  }
  if (order.nans > nan_order::greatest) {
    return fail(hipErrorInvalidValue, "nans is %d, which is no nan_order", static_cast<int>(order.nans));
  }
  return hipSuccess;
}

/// Gives one compile error for the first thing that is wrong with the types.
template <class Keys, class Values, class Decomposer = whole_key>
constexpr bool types_are_sortable() {
  constexpr bool key_ok = std::same_as<Decomposer, whole_key> ? radix_key<typename Keys::item>
                                                              : decomposer_of<Decomposer, typename Keys::item>;
  constexpr bool value_ok = plain_data<typename Values::item>;
  constexpr bool outputs_ok = Keys::is_consistent && Values::is_consistent;
  static_assert(key_ok,
                "wavesort: unsupported key type. A key is bool, an integer or a float, or is plain data with a "
                "wavesort::key_traits whose encode returns one, or with a decomposer that returns a tuple of them");
  static_assert(!key_ok || value_ok,
                "wavesort: values are moved as bits, so they may have no destructor or virtual function");
  static_assert(!key_ok || !value_ok || outputs_ok,
                "wavesort: a sort's output must be writable and have the value type of its input");
  return key_ok && value_ok && outputs_ok;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
