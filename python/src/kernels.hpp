// Declares the functions that hold the kernels. kernels.cpp defines one of them each time that it is compiled.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/shapes.hpp>

#include "request.hpp"

namespace wavesort::python {

/// Two types of key that share their kernels. `Second` serves the dtypes for which `is_second_key` holds.
template <class First, class Second>
struct key_pair {
  using first = First;
  using second = Second;
};
constexpr bool is_second_key(dtype type) {
  return type == dtype::boolean || type == dtype::bfloat16 || (type >= dtype::uint8 && type <= dtype::uint64);
}

using int8_keys = key_pair<std::int8_t, std::uint8_t>;
using int16_keys = key_pair<std::int16_t, std::uint16_t>;
using int32_keys = key_pair<std::int32_t, std::uint32_t>;
using int64_keys = key_pair<std::int64_t, std::uint64_t>;
using float16_keys = key_pair<half, bfloat16>;
using float32_keys = key_pair<float, float>;
using float64_keys = key_pair<double, double>;

using none_value = void;
using int32_value = std::int32_t;
using int64_value = std::int64_t;

/// Makes the library's call for `call`, whose values or indices are as wide as `Value`.
template <class Keys, class Value>
hipError_t launch(const request& call, const call_options& how);

/// Returns `body(pointer)`, with a pointer of the array's own type.
template <class Body>
auto with_pointer(integers array, Body body) {
  switch (array.type) {
    case dtype::int8:
      return body(static_cast<const std::int8_t*>(array.data));
    case dtype::int16:
      return body(static_cast<const std::int16_t*>(array.data));
    case dtype::int32:
      return body(static_cast<const std::int32_t*>(array.data));
    case dtype::uint8:
      return body(static_cast<const std::uint8_t*>(array.data));
    case dtype::uint16:
      return body(static_cast<const std::uint16_t*>(array.data));
    case dtype::uint32:
      return body(static_cast<const std::uint32_t*>(array.data));
    case dtype::uint64:
      return body(static_cast<const std::uint64_t*>(array.data));
    default:
      return body(static_cast<const std::int64_t*>(array.data));
  }
}

inline detail::integer_array erased(integers array) {
  return with_pointer(array, [](const auto* data) { return detail::integer_array(data); });
}

/// Returns `body(shape)`, with the library's shape for `groups`. Rows have `out_stride` in the outputs.
template <class Body>
hipError_t with_shape(const grouping& groups, std::uint64_t out_stride, Body body) {
  if (groups.offsets.exists()) {
    const auto* const first = static_cast<const std::byte*>(groups.offsets.data);
    const integers ends{first == nullptr ? nullptr : first + bytes_of(groups.offsets.type), groups.offsets.type};
    return body(segments{groups.length, groups.segments, erased(groups.offsets), erased(ends)});
  }
  if (groups.lengths.exists()) {
    return body(with_pointer(groups.lengths,
                             [&](const auto* lengths) { return ragged_rows(groups.outer, groups.length, lengths); }));
  }
  if (groups.inner != 1) return body(axis{groups.outer, groups.length, groups.inner});
  // A short row needs no scratch, whose allocation would take longer than sorting it.
  constexpr std::uint64_t longest_short_row = 4096;
  if (groups.outer != 1 || groups.length <= longest_short_row)
    return body(rows{groups.outer, groups.length, groups.row_stride, out_stride});
  return body(groups.length);
}

}  // namespace wavesort::python
