// Adapts the arguments of rocPRIM-style radix sorts to call/call.hpp. Those sorts are called twice: first to query the
// size of the scratch, and then to sort.
#pragma once

#include <wavesort/core/double_buffer.hpp>
#include <wavesort/radix/operation.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `Config` with MSB forced.
template <class Config>
struct as_msb : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::msb;
};

/// Distinguishes a decomposer from a bit number, a stream or an array at the same position in an argument list.
template <class T>
concept function_object = std::is_class_v<T> && !std::convertible_to<T, unsigned> && !indexable<T>;

template <class Config, class Decomposer = whole_key>
radix_sort<Config, Decomposer> two_call_sort(bool descending, unsigned begin_bit, unsigned end_bit,
                                             Decomposer decomposer = {}) {
  return {{descending, begin_bit, end_bit}, true, decomposer};
}

template <class Buffer>
auto both_arrays(const char* current, const char* alternate, Buffer& buffer) {
  return pair_of<true>(input_argument(current, buffer.current()), output_argument(alternate, buffer.alternate()));
}
inline keys_only both_arrays(const char* /*current*/, const char* /*alternate*/) { return {}; }

/// Sorts a double buffer of keys, and optionally one of values, and swaps them if the result is in the alternate
/// arrays.
template <class Sort, class Groups, class Keys, class... Values>
[[nodiscard]] static hipError_t sort_buffers(const call_context& how, const Sort& sort, const Groups& groups,
                                             Keys& keys, Values&... values) {
  const auto key_arrays = both_arrays("keys.current()", "keys.alternate()", keys);
  const hipError_t error =
      detail::call(how, sort, groups, key_arrays, both_arrays("values.current()", "values.alternate()", values...));
  if (error == hipSuccess && how.scratch_needed == nullptr && sort.swaps(groups, key_arrays)) {
    (keys.swap(), ..., values.swap());
  }
  return error;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
