// The library's calls for the keys PYTHON_KEYS with the values or indices PYTHON_VALUE.
#include "kernels.hpp"

#include <wavesort/device/select.hpp>
#include <wavesort/device/sort.hpp>

namespace wavesort::python {
namespace {

options order_for(const request& call, const call_options& how) {
  return {call.descending, 0, all_bits, nan_order::greatest, how.stream, how.scratch, how.scratch_needed};
}

template <class Key, class Value>
hipError_t launch_sort(const request& call, const call_options& how) {
  const auto* const in = static_cast<const Key*>(call.keys_in);
  auto* const out = static_cast<Key*>(call.keys_out);
  const options order = order_for(call, how);
  return with_shape(call.groups, call.groups.length, [&](const auto& shape) {
    if constexpr (std::is_void_v<Value>) {
      return sort_keys(in, out, shape, order);
    } else {
      auto* const values = static_cast<Value*>(call.values_out);
      if (call.what == function::argsort) return argsort(in, values, shape, order);
      if (call.what == function::sort_with_indices) return argsort(in, out, values, shape, order);
      return sort_pairs(in, out, static_cast<const Value*>(call.values_in), values, shape, order);
    }
  });
}

template <class Key, class Index>
hipError_t launch_selection(const request& call, const call_options& how) {
  const auto* const in = static_cast<const Key*>(call.keys_in);
  auto* const out = static_cast<Key*>(call.keys_out);
  auto* const indices = static_cast<Index*>(call.values_out);
  const top_k_options top{!call.descending, call.sorted, nan_order::greatest,
                          how.stream,       how.scratch, how.scratch_needed};
  return with_shape(call.groups, call.groups.row_stride, [&](const auto& shape) {
    if constexpr (detail::float_key<Key>) {
      auto* const counts = static_cast<Index*>(call.counts);
      if (call.has_ps) return top_p(in, out, indices, counts, shape, call.ps, how);
      if (call.what == function::top_p) return top_p(in, out, indices, counts, shape, call.p, how);
    }
    if (call.what == function::select_nth) return select_nth(in, out, indices, shape, call.k, order_for(call, how));
    if (!call.ks.exists()) return top_k(in, out, indices, shape, call.k, top);
    const per_group each = with_pointer(call.ks, [&](const auto* ks) { return per_group(ks, call.k); });
    return top_k(in, out, indices, shape, each, top);
  });
}

template <class Key, class Value>
hipError_t launch_for_key(const request& call, const call_options& how) {
  if constexpr (!std::is_void_v<Value>) {
    if (call.is_selection()) return launch_selection<Key, Value>(call, how);
  }
  return launch_sort<Key, Value>(call, how);
}

}  // namespace

template <class Keys, class Value>
hipError_t launch(const request& call, const call_options& how) {
  const auto chosen = is_second_key(call.key_type) ? launch_for_key<typename Keys::second, Value>
                                                   : launch_for_key<typename Keys::first, Value>;
  return chosen(call, how);
}

template hipError_t launch<PYTHON_KEYS, PYTHON_VALUE>(const request&, const call_options&);

}  // namespace wavesort::python
