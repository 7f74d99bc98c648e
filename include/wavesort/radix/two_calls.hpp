// Adapts the arguments of rocPRIM's two-call radix sorts to the one call path.
#pragma once

#include <wavesort/core/double_buffer.hpp>
#include <wavesort/radix/operation.hpp>

namespace wavesort::detail {

/// `Config` with MSB forced.
template <class Config>
struct as_msb : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::msb;
};

template <class Config, class Groups, class Keys, class Values = keys_only>
[[nodiscard]] static hipError_t sort_arrays(const call_context& how, radix_order order, const Groups& groups,
                                            const Keys& keys, const Values& values = {}) {
  return detail::call(radix_sort<Config>(keys, values, groups, order), how);
}

template <class Buffer>
auto both_arrays(const char* current, const char* alternate, Buffer& buffer) {
  return pair_of<true>(input_argument(current, buffer.current()), output_argument(alternate, buffer.alternate()));
}
inline keys_only both_arrays(const char* /*current*/, const char* /*alternate*/) { return {}; }

/// There is a double buffer of keys, and there may be one of values.
template <class Config, class Groups, class Keys, class... Values>
[[nodiscard]] static hipError_t sort_buffers(const call_context& how, radix_order order, const Groups& groups,
                                             Keys& keys, Values&... values) {
  const auto operation =
      radix_sort<Config>(both_arrays("keys.current()", "keys.alternate()", keys),
                         both_arrays("values.current()", "values.alternate()", values...), groups, order);
  const hipError_t error = detail::call(operation, how);
  if constexpr (decltype(operation)::accepts_types()) {
    if (error == hipSuccess && how.scratch_needed == nullptr && operation.swaps()) (keys.swap(), ..., values.swap());
  }
  return error;
}

}  // namespace wavesort::detail
